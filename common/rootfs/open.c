/* Opening a root file system, and unpacking it if it is an image. */
#include <stdlib.h>

#include "common/base/text.h"
#include "common/rootfs/rootfs.h"
#include "common/rootfs/unpack.h"

static bool unpack(struct gt_rootfs *root, const char *source, const char *const *globs,
		   unsigned partition, GError **error)
{
	g_autoptr(gt_scratch) scratch = gt_scratch_new(error);
	if (!scratch || !gt_unpack(source, globs, partition, scratch->path, error))
		return false;
	gt_text_replace(&root->directory, g_strdup(scratch->path));
	root->scratch = g_steal_pointer(&scratch);
	return true;
}

static struct gt_rootfs *open_file(const char *archive, const char *const *globs,
				   unsigned partition, GError **error)
{
	g_autoptr(gt_rootfs) root = g_new0(struct gt_rootfs, 1);
	root->image = g_strdup(archive);
	return unpack(root, archive, globs, partition, error) ? g_steal_pointer(&root) : NULL;
}

struct gt_rootfs *gt_rootfs_open_part(const char *archive, const char *const *globs, GError **error)
{
	return open_file(archive, globs, 0, error);
}

struct gt_rootfs *gt_rootfs_open_partition(const char *disk, unsigned number, GError **error)
{
	return open_file(disk, NULL, number, error);
}

struct gt_rootfs *gt_rootfs_open(const char *image, GError **error)
{
	g_autofree char *directory = image ? realpath(image, NULL) : NULL;
	if (!image || g_strcmp0(directory, "/") == 0)
		return gt_rootfs_local();
	if (!directory || !g_file_test(directory, G_FILE_TEST_IS_DIR))
		return open_file(image, NULL, 0, error);
	struct gt_rootfs *root = g_new0(struct gt_rootfs, 1);
	root->image = g_strdup(image);
	root->directory = g_steal_pointer(&directory);
	return root;
}

bool gt_rootfs_make_private(struct gt_rootfs *root, GError **error)
{
	return root->scratch || !root->image || unpack(root, root->directory, NULL, 0, error);
}

void gt_rootfs_free(struct gt_rootfs *root)
{
	if (!root || root == gt_rootfs_local())
		return;
	gt_scratch_free(root->scratch);
	g_free(root->image);
	g_free(root->directory);
	g_free(root);
}
