/* A FAT file system, without the checks of libblkid that come first in a disk. */
#include <fcntl.h>

#include "common/rootfs/volume.h"
#include "tests/fuzz/files.h"

bool fuzz(struct input input)
{
	const char *path = input_as_file(input);
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct gt_volume volume = { "input", path, fd, 0, (int64_t)input.size };
	struct gt_tree *tree = empty_tree();
	GError *error = NULL;
	return accepted(gt_fat_unpack_top(&volume, tree, &error), &error) && tree->entries;
}
