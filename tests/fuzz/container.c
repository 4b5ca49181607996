/* A container image's layout: its indexes, manifests and settings, and its layers' whiteouts. */
#include "common/rootfs/container.h"

#include "tests/fuzz/files.h"

bool fuzz(struct input input)
{
	GError *error = NULL;
	g_autoptr(gt_rootfs) root = gt_rootfs_open_choice(
		input_as_files(input)->root.directory,
		&(struct gt_rootfs_choice){ .usual_platforms = "linux/arm64 linux/arm/v7" },
		&error);
	return accepted(root, &error) && gt_rootfs_has_system(root);
}
