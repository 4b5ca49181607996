/* What is well known of a library from its name, where no package's metadata can tell. */
#ifndef GT_CAUSES_KNOWN_LIBRARIES_H
#define GT_CAUSES_KNOWN_LIBRARIES_H
#include "common/base/base.h"

/** The library is NVIDIA's driver, which only a machine with a GPU has. */
bool gt_library_is_driver(const char *name);

/** The major version of CUDA that the library @p name belongs to; 0 if it does not tell. */
int gt_library_cuda_version(const char *name);

/** The start of the name of the wheels that hold a CUDA or Intel library, or NULL. */
const char *gt_library_wheel_family(const char *name);

/** The whole name of that wheel. @p cuda is used if the name does not tell; it may be 0. */
char *gt_library_wheel(const char *name, int cuda);

/** The Debian package that holds the library, or NULL. */
const char *gt_library_debian_package(const char *name);

/** A library that dropped a symbol, or that its users are known to find too old. */
struct gt_known_symbol {
	const char *glob;
	const char *library; /**< Its name without a version. */
	const char *fact;    /**< A sentence, or NULL. */
	const char *spec;    /**< What to install whatever the metadata says, or NULL. */
};

const struct gt_known_symbol *gt_known_symbol_find(const char *symbol);

#endif
