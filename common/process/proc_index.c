#include "common/process/proc_index.h"

#include <string.h>

#include "common/freestanding/glob.h"
#include "common/process/maps.h"
#include "common/process/procfs.h"
#include "common/process/sockets.h"

enum {
	/* A worker's parent may be a fork server, which does not map the semaphore itself. */
	MOST_GENERATIONS = 4
};

struct gt_proc_index *gt_proc_index_new(void)
{
	struct gt_proc_index *index = g_new(struct gt_proc_index, 1);
	*index = (struct gt_proc_index){ gt_holders_new(), gt_process_tree_new(),
					 g_hash_table_new_full(NULL, NULL, NULL,
							       (GDestroyNotify)g_array_unref) };
	index->tcp_tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_array_unref);
	return index;
}

void gt_proc_index_free(struct gt_proc_index *index)
{
	if (!index)
		return;
	gt_holders_free(index->holders);
	gt_process_tree_free(index->tree);
	g_hash_table_unref(index->semaphores);
	g_hash_table_unref(index->tcp_tables);
	g_free(index);
}

/* Its creator maps it under a temporary name, which has no prefix before glibc 2.34. */
bool gt_is_semaphore_file(const char *name)
{
	return GT_MATCHES(name, "/dev/shm/sem.*", "/dev/shm/?????? (deleted)");
}

static GArray *read_semaphore_inodes(int pid)
{
	GArray *inodes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autofree char *maps = gt_proc_read("%d/maps", pid);
	struct gt_maps_line line;
	for (char *rest = maps; gt_maps_next(&rest, &line);)
		if (gt_is_semaphore_file(line.name))
			g_array_append_val(inodes, line.inode);
	return inodes;
}

static bool has_mapped(struct gt_proc_index *index, int64_t pid, uint64_t inode)
{
	GArray *inodes = g_hash_table_lookup(index->semaphores, GINT_TO_POINTER(pid));
	if (!inodes) {
		inodes = read_semaphore_inodes((int)pid);
		g_hash_table_insert(index->semaphores, GINT_TO_POINTER(pid), inodes);
	}
	for (unsigned i = 0; i < inodes->len; i++)
		if (g_array_index(inodes, uint64_t, i) == inode)
			return true;
	return false;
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

/* The kernel walks its whole hash table for this, which takes milliseconds however empty it is. */
GArray *gt_proc_index_tcp_sockets(struct gt_proc_index *index, int pid)
{
	g_autofree char *namespace = gt_proc_link("%d/ns/net", pid);
	if (!namespace)
		return gt_tcp_sockets(pid);
	if (!g_hash_table_contains(index->tcp_tables, namespace))
		g_hash_table_insert(index->tcp_tables, g_strdup(namespace), gt_tcp_sockets(pid));
	return g_array_ref(g_hash_table_lookup(index->tcp_tables, namespace));
}
