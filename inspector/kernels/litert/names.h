/* The names of LiteRT's ops and types, and the releases that brought them. */
#ifndef GT_KERNELS_LITERT_NAMES_H
#define GT_KERNELS_LITERT_NAMES_H
#include "common/base/base.h"

/** Begins the name of a builtin op that is newer than this program. Its code follows. */
#define GT_LITERT_UNNAMED "BUILTIN_"

/** Begins the name of a custom op in a registry. */
#define GT_LITERT_CUSTOM "CUSTOM:"

/** The caller frees these. */
char *gt_litert_builtin_name(int64_t code);
char *gt_litert_type_name(unsigned type);

/** The first TensorFlow release, as "2.17", with this version of an op. NULL if it is not known. */
const char *gt_litert_first_release(const char *op, int version);

#endif
