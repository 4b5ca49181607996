/* A root file system in one file: an archive, a file system, or a disk with its fstab and FAT. */
#include "common/rootfs/rootfs.h"
#include "tests/fuzz/fuzz.h"

bool fuzz(struct input input)
{
	GError *error = NULL;
	g_autoptr(gt_rootfs) root = gt_rootfs_open(input_as_file(input), &error);
	if (!accepted(root, &error))
		return false;
	g_ptr_array_unref(gt_rootfs_walk(root, "/", root->gaps));
	return gt_rootfs_has_system(root);
}
