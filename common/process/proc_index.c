#include "common/process/proc_index.h"

#include <inttypes.h>
#include <string.h>

#include "common/process/procfs.h"

enum {
	/* A worker's parent may be a fork server, which does not map the semaphore itself. */
	MOST_GENERATIONS = 4
};

struct gt_proc_index *gt_proc_index_new(void)
{
	struct gt_proc_index *index = g_new(struct gt_proc_index, 1);
	*index = (struct gt_proc_index){ gt_holders_new(), gt_process_tree_new(),
					 g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return index;
}

void gt_proc_index_free(struct gt_proc_index *index)
{
	if (!index)
		return;
	gt_holders_free(index->holders);
	gt_process_tree_free(index->tree);
	g_hash_table_unref(index->shared_files);
	g_free(index);
}

static bool has_mapped(struct gt_proc_index *index, int64_t pid, uint64_t inode)
{
	char *lines = g_hash_table_lookup(index->shared_files, GINT_TO_POINTER(pid));
	if (!lines) {
		GString *kept = g_string_new(NULL);
		g_autofree char *maps = gt_proc_read("%d/maps", (int)pid);
		for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
			if (strstr(line, GT_SEMAPHORE_PREFIX))
				g_string_append(kept, line);
		lines = g_string_free(kept, FALSE);
		g_hash_table_insert(index->shared_files, GINT_TO_POINTER(pid), lines);
	}
	g_autofree char *column = g_strdup_printf(" %" PRIu64 " ", inode);
	return strstr(lines, column) != NULL;
}

GArray *gt_proc_index_find_semaphore(struct gt_proc_index *index, int64_t pid, uint64_t inode)
{
	int64_t top = pid;
	struct gt_proc_stat stat = { .parent = (int)pid };
	for (int i = 0; i < MOST_GENERATIONS && gt_proc_stat(stat.parent, stat.parent, &stat); i++)
		top = has_mapped(index, stat.parent, inode) ? stat.parent : top;
	GArray *pids = gt_process_tree_descendants(index->tree, top);
	for (unsigned i = pids->len; i-- > 0;)
		if (!has_mapped(index, g_array_index(pids, int64_t, i), inode))
			g_array_remove_index(pids, i);
	return g_array_prepend_val(pids, top);
}
