#ifndef GT_UNPACK_H
#define GT_UNPACK_H
#include "common/base/error.h"

/** Copy an archive or a directory into @p destination: all of it, or what @p globs match. */
bool gt_unpack(const char *source, const char *const *globs, unsigned partition,
	       const char *destination, GError **error);

#endif
