/* Container images, as `docker save` writes them and as the OCI lays them out. */
#ifndef GT_ROOTFS_CONTAINER_H
#define GT_ROOTFS_CONTAINER_H
#include "common/rootfs/tree.h"

bool gt_container_is_layout(const struct gt_rootfs *layout);

/**
 * Unpack the image in @p layout that suits @p choice, layer by layer, and set the `settings` of the
 * tree's root to its environment.
 */
bool gt_container_unpack(const struct gt_rootfs *layout, const struct gt_rootfs_choice *choice,
			 struct gt_tree *tree, GError **error);

#endif
