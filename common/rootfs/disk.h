/* Telling what a disk image holds, and which of its partitions is the root. */
#ifndef GT_ROOTFS_DISK_H
#define GT_ROOTFS_DISK_H
#include "common/rootfs/unpack.h"

/** Whether @p path holds a file system or a partition table of any kind. */
bool gt_disk_is_recognized(const char *path);

/** Whether it is a root file system, or a disk that has one. */
bool gt_disk_has_root(const char *path);

/** Unpack the root file system that @p how chooses, and the partitions that it mounts. */
bool gt_disk_unpack(const char *path, struct gt_unpacking *how, struct gt_tree *tree,
		    GError **error);

#endif
