/* Copying a directory, an archive or a disk into a tree. Errors name the image of the tree's root.
 */
#ifndef GT_UNPACK_H
#define GT_UNPACK_H
#include "common/rootfs/tree.h"

struct gt_unpacking {
	const char *const *globs; /**< If set, only the files of an archive that match one. */
	unsigned partition;	  /**< Counts from 1; 0 for the only root partition. */
	bool has_partitions;	  /**< Set by gt_unpack() if the source was a disk. */
};

bool gt_unpack(const char *source, struct gt_unpacking *how, struct gt_tree *tree, GError **error);

/** Lay an archive over what the tree has, deleting what its whiteouts name. */
bool gt_unpack_layer(const char *source, struct gt_tree *tree, GError **error);

/** Read the first @p size bytes of a file, as they are once any compression is undone. */
bool gt_unpack_head(const char *source, void *out, size_t size);

#endif
