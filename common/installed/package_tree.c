#include "common/installed/package_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"

enum {
	DEEPEST_DIRECTORY = 64
};

struct gt_package_tree *gt_package_tree_new(const struct gt_rootfs *root, const char *path)
{
	struct gt_package_tree *tree = g_new0(struct gt_package_tree, 1);
	tree->root = root;
	tree->path = g_strdup(path);
	tree->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      (GDestroyNotify)gt_python_source_free);
	return tree;
}

void gt_package_tree_free(struct gt_package_tree *tree)
{
	if (!tree)
		return;
	g_clear_pointer(&tree->native_files, g_ptr_array_unref);
	g_clear_pointer(&tree->python_files, g_ptr_array_unref);
	g_hash_table_unref(tree->sources);
	g_free(tree->path);
	g_free(tree);
}

char *gt_package_tree_around(const struct gt_rootfs *root, const char *path)
{
	char *outermost = NULL;
	g_autofree char *directory = g_canonicalize_filename(path, NULL);
	for (char *slash; (slash = strrchr(directory, '/')) && slash > directory;) {
		*slash = '\0';
		g_autofree char *marker = g_build_filename(directory, "__init__.py", NULL);
		if (g_str_has_suffix(directory, "-packages"))
			break;
		if (gt_rootfs_test(root, marker, G_FILE_TEST_IS_REGULAR))
			gt_text_replace(&outermost, g_strdup(directory));
	}
	return outermost;
}

static bool is_directory(DIR *listing, const struct dirent *entry)
{
	struct stat status;
	return entry->d_type == DT_DIR ||
	       (entry->d_type == DT_UNKNOWN &&
		fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		S_ISDIR(status.st_mode));
}

/* Unlike gt_rootfs_walk(), this needs no stat() and skips headers: a framework has 10,000 files. */
static void walk(struct gt_package_tree *tree, const char *directory, unsigned depth)
{
	g_autofree char *place = gt_rootfs_locate(tree->root, directory);
	DIR *listing = place && depth < DEEPEST_DIRECTORY ? opendir(place) : NULL;
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		const char *name = entry->d_name;
		if (is_directory(listing, entry)) {
			g_autofree char *path = g_build_filename(directory, name, NULL);
			if (!GT_MATCHES(name, ".", "..", "__pycache__", "include"))
				walk(tree, path, depth + 1);
		} else if (g_str_has_suffix(name, ".py")) {
			g_ptr_array_add(tree->python_files,
					g_build_filename(directory, name, NULL));
		} else if (GT_MATCHES(name, "*.so", "*.so.*[0-9]")) {
			g_ptr_array_add(tree->native_files,
					g_build_filename(directory, name, NULL));
		}
	}
	closedir(listing);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

const GPtrArray *gt_package_tree_native_files(struct gt_package_tree *tree)
{
	if (!tree->native_files) {
		tree->native_files = g_ptr_array_new_with_free_func(g_free);
		tree->python_files = g_ptr_array_new_with_free_func(g_free);
		walk(tree, tree->path, 0);
		g_ptr_array_sort(tree->native_files, by_path);
	}
	return tree->native_files;
}

const char *gt_package_tree_find(struct gt_package_tree *tree, const char *name)
{
	const GPtrArray *files = gt_package_tree_native_files(tree);
	gt_each(char, path, files)
		if (g_str_equal(gt_text_basename(path), name))
			return path;
	return NULL;
}

const struct gt_python_source *gt_package_tree_source(struct gt_package_tree *tree,
						      const char *path)
{
	struct gt_python_source *source = g_hash_table_lookup(tree->sources, path);
	g_autofree char *text = source ? NULL : gt_rootfs_read(tree->root, path, NULL);
	if (text)
		g_hash_table_insert(tree->sources, g_strdup(path),
				    source = gt_python_source_parse(text));
	return source;
}

static bool refers_to(const struct gt_mention *mention, const char *name)
{
	if (mention->kind == GT_MENTION_LIBRARY)
		return gt_python_literal_names(mention->text, name);
	const char *dot = strrchr(mention->text, '.'), *last = dot ? dot + 1 : mention->text;
	return *last && g_str_has_prefix(name, last) && name[strlen(last)] == '.';
}

enum gt_need gt_package_tree_need_of(struct gt_package_tree *tree, const char *name)
{
	enum gt_need need = GT_NEED_NEVER;
	gt_package_tree_native_files(tree);
	gt_each(char, path, tree->python_files) {
		const struct gt_python_source *source =
			GT_MATCHES(path + strlen(tree->path), "*/tests/*", "*/test_*", "*_test.py")
				? NULL
				: gt_package_tree_source(tree, path);
		for (unsigned i = 0; source && i < source->mentions->len; i++) {
			const struct gt_mention *mention =
				&g_array_index(source->mentions, struct gt_mention, i);
			if (mention->need < need && refers_to(mention, name))
				need = mention->need;
		}
	}
	return need;
}

bool gt_package_tree_opens_globally(struct gt_package_tree *tree, const char *name)
{
	gt_package_tree_native_files(tree);
	gt_each(char, path, tree->python_files) {
		const struct gt_python_source *source = gt_package_tree_source(tree, path);
		for (unsigned i = 0; source && source->opens_globally && i < source->mentions->len;
		     i++)
			if (!name ||
			    refers_to(&g_array_index(source->mentions, struct gt_mention, i), name))
				return true;
	}
	return false;
}
