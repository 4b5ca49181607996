/* What musl's loader does differently from glibc's, and which of the two a file was built for. */
#ifndef GT_LOADER_MUSL_H
#define GT_LOADER_MUSL_H
#include "symbolcheck/loader/system.h"

enum gt_libc {
	GT_LIBC_UNKNOWN,
	GT_LIBC_GLIBC,
	GT_LIBC_MUSL,
};

enum gt_libc gt_dso_libc(const struct gt_dso *object);

/** Where musl's loader for @p machine would be. NULL for a rare processor. */
const char *gt_musl_loader(const struct gt_machine *machine);

/** The directories that the @p loader searches last, with colons between. The caller frees them. */
char *gt_musl_default_path(const struct gt_rootfs *root, const char *loader);

/** The loader is the C library too, and answers to the name of any part of one. */
bool gt_musl_answers_to(const char *name);

#endif
