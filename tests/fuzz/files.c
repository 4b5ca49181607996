#include "tests/fuzz/files.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/finding.h"

struct gt_tree *empty_tree(void)
{
	static struct gt_scratch *scratch;
	static struct gt_tree tree;
	if (!scratch) {
		scratch = gt_scratch_new(NULL);
		tree.root = (struct gt_rootfs){
			.image = "image",
			.directory = g_build_filename(scratch->path, "root", NULL),
			.gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free),
		};
	}
	gt_remove_recursively(tree.root.directory);
	g_assert(mkdir(tree.root.directory, 0700) == 0);
	g_ptr_array_set_size(tree.root.gaps, 0);
	tree.bytes = tree.entries = 0;
	return &tree;
}

struct gt_tree *input_as_files(struct input input)
{
	static const char mark[] = "\n=== ";
	const size_t mark_size = sizeof mark - 1;
	struct gt_tree *tree = empty_tree();
	const char *end = (const char *)input.bytes + input.size;
	for (const char *at = memmem(input.bytes, input.size, mark, mark_size); at;) {
		const char *name = at + mark_size, *line_end = memchr(name, '\n', end - name);
		if (!line_end)
			break;
		at = memmem(line_end + 1, end - line_end - 1, mark, mark_size);
		int64_t size = (at ? at : end) - line_end - 1;
		g_autofree char *path = g_strndup(name, line_end - name);
		gt_autofd int fd = gt_tree_add_file(tree, path, 0755, size, NULL);
		if (fd >= 0)
			gt_tree_write(tree, fd, line_end + 1, size, 0, NULL);
	}
	return tree;
}
