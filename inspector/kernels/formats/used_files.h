/* Finding out which files a runtime's start depends on, and whether they have changed since. */
#ifndef GT_KERNELS_FORMATS_USED_FILES_H
#define GT_KERNELS_FORMATS_USED_FILES_H
#include "common/base/base.h"
#include "common/base/scratch.h"

/** Make the program that starts with @p environment leave its records in @p scratch. */
void gt_used_files_watch(const struct gt_scratch *scratch, char ***environment);

/**
 * Add to the set @p paths what the loader has opened or looked for, and what Python has if
 * @p has_python. Returns false if a record is missing, as with another loader than glibc's.
 */
bool gt_used_files_read(const struct gt_scratch *scratch, bool has_python, GHashTable *paths);

/** Add @p path to the set; or, if its directory is missing, the highest one that is. */
void gt_used_files_add(GHashTable *paths, const char *path);

/**
 * Feed @p sum with what tells this version of a file or directory from any other, or that it is
 * missing. Returns the latest time at which it may have changed, in nanoseconds since 1970; or 0.
 */
int64_t gt_file_stamp(const char *path, GChecksum *sum);

#endif
