/* The partitions of a disk other than its root. */
#ifndef GT_ROOTFS_MOUNTS_H
#define GT_ROOTFS_MOUNTS_H
#include "common/rootfs/volume.h"

/** The reader for libblkid's name @p type, which may be NULL; or NULL. */
const struct gt_file_system *gt_file_system_for(const char *type);

/** Any string but `name` is NULL if the partition has none. */
struct gt_partition {
	struct gt_volume volume;
	int number;
	char *name, *type;
	char *uuid, *label;		/**< Of its file system. */
	char *table_uuid, *table_label; /**< In the partition table. */
	bool is_root;			/**< It has the directories of a root file system. */
};

/**
 * Unpack each of @p partitions where the fstab in @p tree mounts it. @p root is in the tree
 * already. What may hold code and cannot be placed or read is added to the gaps of the tree's root.
 */
bool gt_mounts_unpack(const GPtrArray *partitions, const struct gt_partition *root,
		      struct gt_tree *tree, GError **error);

#endif
