/* Which mount a path is on, and whether that mount still answers. */
#ifndef GT_MOUNTS_H
#define GT_MOUNTS_H
#include "common/base/base.h"

#define GT_MOUNT_DEADLINE_NS (3 * GT_SECOND)

struct gt_mount {
	char *point, *type, *device;
	char *name; /**< Such as "the nfs4 mount /data". */
};

/** The mounts that process @p pid sees, or with 0 our own. Touches none of them. */
GPtrArray *gt_mounts_read(int pid);

/** The mount that holds the absolute @p path, unless a local disk or memory is behind it. */
const struct gt_mount *gt_mounts_find_remote(const GPtrArray *mounts, const char *path);

/**
 * Whether @p path, which is on @p mount, can be opened and read within the deadline, or fails in
 * that time. A mount that has missed the deadline is not tried again until it has answered.
 */
bool gt_mount_is_responsive(const struct gt_mount *mount, const char *path);

#endif
