/* A file system inside a file, read without mounting it. */
#ifndef GT_VOLUME_H
#define GT_VOLUME_H
#include "common/rootfs/tree.h"

struct gt_volume {
	const char *name; /**< For errors. */
	const char *path;
	int fd;
	int64_t offset, size;
};

struct gt_file_system {
	const char *types; /**< A glob for libblkid's names. */
	bool (*has)(const struct gt_volume *volume, const char *path);
	bool (*unpack)(const struct gt_volume *volume, struct gt_tree *tree, GError **error);
};

extern const struct gt_file_system gt_ext4, gt_squashfs;

/** Unpack the files of a FAT file system that are in no directory. */
bool gt_fat_unpack_top(const struct gt_volume *volume, struct gt_tree *tree, GError **error);

/** Fails with a "truncated" error if @p volume is smaller than @p bytes. */
bool gt_volume_holds(const struct gt_volume *volume, uint64_t bytes, GError **error);

#endif
