/* Writing an untrusted tree of files so that nothing lands, or points, outside its directory. */
#ifndef GT_TREE_H
#define GT_TREE_H
#include "common/rootfs/rootfs.h"

struct gt_tree {
	struct gt_rootfs root; /**< Its `image` names the source in errors. */
	int64_t bytes, entries;
	const char *mount_point; /**< If set, the paths of new entries count from here. */
	/** If set, it maps the location of each link that is absolute or climbs to its target. */
	GHashTable *far_links;
	char *parent,
		*parent_place; /**< The last entry's directory, which the next mostly shares. */
};

/** Free what the tree has remembered. Its files stay. */
void gt_tree_clear(struct gt_tree *tree);
typedef struct gt_tree gt_tree;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_tree, gt_tree_clear)

/** Rewrite the `far_links` below the real location @p top, for that to be the root. */
bool gt_tree_move_root(const struct gt_tree *tree, const char *top, GError **error);

/* These make the directories above @p path, and replace a file or link that is there. */
bool gt_tree_add_directory(struct gt_tree *tree, const char *path, GError **error);
bool gt_tree_add_symlink(struct gt_tree *tree, const char *path, const char *target,
			 GError **error);
bool gt_tree_add_hard_link(struct gt_tree *tree, const char *path, const char *original,
			   GError **error);

/** Delete what is at @p path, with all that is in it. A link is deleted, and not followed. */
void gt_tree_remove(struct gt_tree *tree, const char *path);

/** The location of the entry @p path itself, even if it is a link; NULL if its directory is
 * missing. */
char *gt_tree_locate_entry(const struct gt_tree *tree, const char *path);

/** Create a file of @p size zeros for gt_tree_write() to fill. Returns a descriptor, or -1. */
int gt_tree_add_file(struct gt_tree *tree, const char *path, unsigned mode, int64_t size,
		     GError **error);
int gt_tree_reopen_file(struct gt_tree *tree, const char *path, int64_t size, GError **error);
bool gt_tree_write(struct gt_tree *tree, int fd, const void *bytes, size_t size, int64_t offset,
		   GError **error);

#endif
