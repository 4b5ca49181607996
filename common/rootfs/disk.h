/* Telling what a disk image holds, and which of its partitions is the root. */
#ifndef GT_ROOTFS_DISK_H
#define GT_ROOTFS_DISK_H
#include "common/rootfs/tree.h"

/** Whether @p path holds a file system or a partition table of any kind. */
bool gt_disk_is_recognized(const char *path);

/** Unpack the file system in partition number @p partition; with 0, the only root file system. */
bool gt_disk_unpack(const char *path, unsigned partition, struct gt_tree *tree, GError **error);

#endif
