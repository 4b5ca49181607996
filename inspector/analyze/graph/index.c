#include "inspector/analyze/graph/index.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/motion.h"

struct holder {
	const struct gt_process *process;
	const struct gt_member *itself; /**< The process's own entry in its cluster, or NULL. */
};

/* Each table maps a key to a GPtrArray. */
struct gt_index {
	const struct gt_snapshot *snapshot;
	GHashTable *holders;		  /**< By task. */
	GHashTable *partitions, *callers; /**< By step id. */
	GHashTable *hosts;		  /**< By address, and by the first label of the name. */
	GPtrArray *stepping, *nothing;
};

static GHashTable *table_new(GHashFunc hash, GEqualFunc equal, GDestroyNotify free_key)
{
	return g_hash_table_new_full(hash, equal, free_key, (GDestroyNotify)g_ptr_array_unref);
}

static void file_under(GHashTable *table, const void *key, const void *item,
		       GDestroyNotify free_item)
{
	GPtrArray *items = g_hash_table_lookup(table, key);
	items = items ? g_ptr_array_ref(items) : g_ptr_array_new_with_free_func(free_item);
	g_ptr_array_add(items, (void *)item);
	g_hash_table_insert(table, (void *)key, items);
}

static const GPtrArray *filed_under(const struct gt_index *index, GHashTable *table,
				    const void *key)
{
	const GPtrArray *items = key ? g_hash_table_lookup(table, key) : NULL;
	return items ? items : index->nothing;
}

static void add_process(struct gt_index *index, const struct gt_process *process)
{
	struct holder holder = { process, gt_cluster_member(process, process->task) };
	if (process->task)
		file_under(index->holders, process->task, g_memdup2(&holder, sizeof holder),
			   g_free);
	gt_each(struct gt_step, step, process->steps) {
		struct gt_partition partition = { process, step };
		if (step->id)
			file_under(index->partitions, &step->id,
				   g_memdup2(&partition, sizeof partition), g_free);
	}
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->step)
			file_under(index->callers, &thread->step, process, NULL);
	if (gt_process_is_finishing_steps(process, true))
		g_ptr_array_add(index->stepping, (void *)process);
}

static char *key_of_host(const char *name)
{
	return g_ascii_strdown(name,
			       g_hostname_is_ip_address(name) ? -1 : (gssize)strcspn(name, "."));
}

static void add_host(struct gt_index *index, const struct gt_host *host)
{
	file_under(index->hosts, key_of_host(host->name), host, NULL);
	g_auto(GStrv) addresses = g_strsplit(host->addresses ? host->addresses : "", " ", -1);
	for (char **address = addresses; *address; address++)
		file_under(index->hosts, key_of_host(*address), host, NULL);
}

struct gt_index *gt_index_new(const struct gt_snapshot *snapshot)
{
	struct gt_index *index = g_new(struct gt_index, 1);
	*index = (struct gt_index){
		snapshot,
		.holders = table_new(g_str_hash, g_str_equal, NULL),
		.partitions = table_new(g_int64_hash, g_int64_equal, NULL),
		.callers = table_new(g_int64_hash, g_int64_equal, NULL),
		.hosts = table_new(g_str_hash, g_str_equal, g_free),
		.stepping = g_ptr_array_new(),
		.nothing = g_ptr_array_new(),
	};
	gt_each(struct gt_process, process, snapshot->processes)
		add_process(index, process);
	gt_each(struct gt_host, host, snapshot->hosts)
		add_host(index, host);
	return index;
}

void gt_index_free(struct gt_index *index)
{
	if (!index)
		return;
	g_hash_table_unref(index->holders);
	g_hash_table_unref(index->partitions);
	g_hash_table_unref(index->callers);
	g_hash_table_unref(index->hosts);
	g_ptr_array_unref(index->stepping);
	g_ptr_array_unref(index->nothing);
	g_free(index);
}

const struct gt_process *gt_index_process(const struct gt_index *index,
					  const struct gt_process *process,
					  const struct gt_member *member)
{
	if (member->pid != GT_ABSENT)
		return gt_snapshot_process(index->snapshot, process, member->pid);
	const GPtrArray *holders = filed_under(index, index->holders, member->task);
	// Two jobs may share some hosts and ports, so prefer the process at exactly that address.
	gt_each(struct holder, holder, holders)
		if (member->presence == GT_PRESENCE_UNKNOWN && holder->itself &&
		    g_str_equal(holder->itself->address, member->address))
			return holder->process;
	gt_each(struct holder, holder, holders)
		if (gt_cluster_shared(process, holder->process))
			return holder->process;
	return NULL;
}

const GPtrArray *gt_index_partitions(const struct gt_index *index, uint64_t id)
{
	return filed_under(index, index->partitions, &id);
}

const GPtrArray *gt_index_callers(const struct gt_index *index, uint64_t id)
{
	return filed_under(index, index->callers, &id);
}

const GPtrArray *gt_index_stepping(const struct gt_index *index)
{
	return index->stepping;
}

/* w3 may be w3.example.org, but w3.east is not w3.west. */
static bool names_agree(const char *a, const char *b)
{
	size_t shorter = MIN(strlen(a), strlen(b));
	return g_ascii_strncasecmp(a, b, shorter) == 0 && strchr(".", a[shorter]) &&
	       strchr(".", b[shorter]);
}

const struct gt_host *gt_index_host(const struct gt_index *index, const struct gt_member *member)
{
	const char *start = member->address + (*member->address == '['),
		   *colon = strrchr(start, ':');
	if (!colon || colon == start || member->presence != GT_PRESENCE_UNKNOWN)
		return NULL;
	g_autofree char *name = g_strndup(start, (size_t)(colon - start - (colon[-1] == ']')));
	g_autofree char *key = key_of_host(name);
	const struct gt_host *found = NULL;
	gt_each(struct gt_host, host, filed_under(index, index->hosts, key)) {
		if (!g_hostname_is_ip_address(name) && !names_agree(name, host->name))
			continue;
		if (found && found != host)
			return NULL; // such as a bridge's address, which every host has
		found = host;
	}
	return found;
}

bool gt_member_is_absent(const struct gt_member *member, const struct gt_host *host)
{
	gint64 port;
	if (!host || !host->addresses || host->error ||
	    !g_ascii_string_to_signed(strrchr(member->address, ':') + 1, 10, 1, UINT16_MAX, &port,
				      NULL))
		return member->presence == GT_PRESENCE_ABSENT;
	for (unsigned i = 0; i < host->ports->len; i++)
		if (gt_number_at(host->ports, i) == port)
			return false;
	return true;
}
