/* The directory of one Python package: its native files, and what its sources say of them. */
#ifndef GT_INSTALLED_PACKAGE_TREE_H
#define GT_INSTALLED_PACKAGE_TREE_H
#include "common/installed/python_source.h"
#include "common/rootfs/rootfs.h"

/** Everything is read on first use, and then kept. */
struct gt_package_tree {
	const struct gt_rootfs *root;
	char *path;
	GPtrArray *native_files, *python_files; /**< Private. */
	GHashTable *sources;			/**< Private. */
};

struct gt_package_tree *gt_package_tree_new(const struct gt_rootfs *root, const char *path);
void gt_package_tree_free(struct gt_package_tree *tree);

/** The directory of the outermost package that holds the file at @p path, or NULL. */
char *gt_package_tree_around(const struct gt_rootfs *root, const char *path);

/** The paths of its libraries and extension modules, sorted. */
const GPtrArray *gt_package_tree_native_files(struct gt_package_tree *tree);

/** The path of its native file called @p name, or NULL. */
const char *gt_package_tree_find(struct gt_package_tree *tree, const char *name);

/** The Python file at @p path, or NULL if it cannot be read. It belongs to the tree. */
const struct gt_python_source *gt_package_tree_source(struct gt_package_tree *tree,
						      const char *path);

/** The strongest need with which any of its Python files imports or names the file @p name. */
enum gt_need gt_package_tree_need_of(struct gt_package_tree *tree, const char *name);

/** Whether one of its Python files uses RTLD_GLOBAL, and names the file @p name unless that is
 * NULL. */
bool gt_package_tree_opens_globally(struct gt_package_tree *tree, const char *name);

#endif
