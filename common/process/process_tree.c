#include "common/process/process_tree.h"

#include "common/process/procfs.h"

struct gt_process_tree {
	GHashTable *children; /**< Arrays, by the parent's pid. */
	unsigned count;
};

struct gt_process_tree *gt_process_tree_new(void)
{
	return g_new0(struct gt_process_tree, 1);
}

void gt_process_tree_free(struct gt_process_tree *tree)
{
	if (tree)
		g_clear_pointer(&tree->children, g_hash_table_unref);
	g_free(tree);
}

static GArray *list_for(struct gt_process_tree *tree, int64_t parent)
{
	GArray *list = g_hash_table_lookup(tree->children, GINT_TO_POINTER(parent));
	if (!list) {
		list = g_array_new(FALSE, FALSE, sizeof(int64_t));
		g_hash_table_insert(tree->children, GINT_TO_POINTER(parent), list);
	}
	return list;
}

static void read_tree(struct gt_process_tree *tree)
{
	g_autoptr(GArray) pids = gt_proc_numbers(".");
	tree->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	tree->count = pids->len;
	for (unsigned i = 0; i < pids->len; i++) {
		int64_t pid = g_array_index(pids, int, i);
		struct gt_proc_stat stat;
		if (pid != getpid() && gt_proc_stat((int)pid, (int)pid, &stat))
			g_array_append_val(list_for(tree, stat.parent), pid);
	}
}

const GArray *gt_process_tree_children(struct gt_process_tree *tree, int64_t pid)
{
	if (!tree->children)
		read_tree(tree);
	return list_for(tree, pid);
}

GArray *gt_process_tree_descendants(struct gt_process_tree *tree, int64_t pid)
{
	GArray *all = g_array_copy((GArray *)gt_process_tree_children(tree, pid));
	// A pid that was reused while /proc was being read could make a circle.
	for (unsigned i = 0; i < all->len && i < tree->count; i++) {
		const GArray *more = gt_process_tree_children(tree, g_array_index(all, int64_t, i));
		g_array_append_vals(all, more->data, more->len);
	}
	return all;
}
