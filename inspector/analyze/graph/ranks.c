#include "inspector/analyze/graph/ranks.h"

#include <inttypes.h>

#include "inspector/model/python_waits.h"

struct cluster {
	struct cluster *merged_into;
	GHashTable *by_index;
	bool is_whole; /**< Every process that is connected to its store is in the snapshot. */
};

struct gt_ranks {
	GPtrArray *clusters, *unread;
	GHashTable *by_process;
};

static void rank_free(void *data)
{
	struct gt_rank *rank = data;
	g_free(rank->member.task);
	g_free(rank);
}

static void cluster_free(void *cluster)
{
	g_hash_table_unref(((struct cluster *)cluster)->by_index);
	g_free(cluster);
}

static struct cluster *resolve(struct cluster *cluster)
{
	struct cluster *root = cluster;
	while (root && root->merged_into)
		root = root->merged_into;
	if (root != cluster)
		cluster->merged_into = root;
	return root;
}

/* Two processes are in one cluster if they have a name for their store in common. */
static void join_cluster(struct gt_ranks *ranks, GHashTable *by_name,
			 const struct gt_process *process)
{
	struct cluster *own = g_new0(struct cluster, 1);
	own->by_index = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, rank_free);
	g_ptr_array_add(ranks->clusters, own);
	g_hash_table_insert(ranks->by_process, (void *)process, own);
	g_auto(GStrv) names = g_strsplit(process->cluster, " ", -1);
	for (char **name = names; *name; name++) {
		struct cluster *known = resolve(g_hash_table_lookup(by_name, *name));
		if (!known)
			g_hash_table_insert(by_name, g_strdup(*name), own);
		else if (known != resolve(own))
			resolve(own)->merged_into = known;
	}
}

static struct gt_rank *add_rank(struct cluster *cluster, const struct gt_task_id *id)
{
	struct gt_rank *rank = g_new0(struct gt_rank, 1);
	char *task = g_strdup_printf("%s %" PRId64, id->job, id->index);
	rank->member = (struct gt_member){ task, *id, .address = task, .pid = GT_ABSENT };
	g_hash_table_insert(cluster->by_index, &rank->member.task_id.index, rank);
	return rank;
}

static bool is_accounted_for(const struct gt_process *client)
{
	const struct gt_thread *main_thread =
		client ? gt_process_thread(client, client->pid) : NULL;
	return main_thread &&
	       (client->cluster || gt_thread_has_python_kind(main_thread, GT_FRAME_LAUNCHER));
}

static bool has_all_clients(const struct gt_snapshot *snapshot, GHashTable *read_hosts,
			    const struct gt_process *process)
{
	for (unsigned i = 0; i < process->clients->len; i++)
		if (!is_accounted_for(gt_snapshot_process(snapshot, process,
							  gt_number_at(process->clients, i))))
			return false;
	g_auto(GStrv) hosts =
		g_strsplit(process->client_hosts ? process->client_hosts : "", " ", -1);
	for (char **host = hosts; *host; host++)
		if (!g_hash_table_contains(read_hosts, *host))
			return false;
	return process->knows_clients;
}

static GHashTable *addresses_of_hosts(const struct gt_snapshot *snapshot)
{
	GHashTable *all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	gt_each(struct gt_host, host, snapshot->hosts) {
		g_auto(GStrv) addresses =
			g_strsplit(host->addresses ? host->addresses : "", " ", -1);
		for (char **address = addresses; *address; address++)
			g_hash_table_add(all, g_strdup(*address));
	}
	return all;
}

struct gt_ranks *gt_ranks_new(const struct gt_snapshot *snapshot)
{
	struct gt_ranks *ranks = g_new(struct gt_ranks, 1);
	*ranks = (struct gt_ranks){ g_ptr_array_new_with_free_func(cluster_free), g_ptr_array_new(),
				    g_hash_table_new(NULL, NULL) };
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	gt_each(struct gt_process, process, snapshot->processes)
		if (process->cluster)
			join_cluster(ranks, by_name, process);
	g_autoptr(GHashTable) read_hosts = addresses_of_hosts(snapshot);
	bool is_complete = !gt_snapshot_is_incomplete(snapshot);
	gt_each(struct gt_process, process, snapshot->processes) {
		struct cluster *cluster = resolve(g_hash_table_lookup(ranks->by_process, process));
		if (!cluster || !process->task_id.job)
			continue;
		struct gt_rank *twin =
			g_hash_table_lookup(cluster->by_index, &process->task_id.index);
		(twin ? twin : add_rank(cluster, &process->task_id))->process =
			twin ? NULL : process;
		cluster->is_whole = cluster->is_whole ||
				    (is_complete && has_all_clients(snapshot, read_hosts, process));
	}
	return ranks;
}

void gt_ranks_free(struct gt_ranks *ranks)
{
	g_ptr_array_unref(ranks->clusters);
	g_ptr_array_unref(ranks->unread);
	g_hash_table_unref(ranks->by_process);
	g_free(ranks);
}

const struct gt_rank *gt_ranks_find(struct gt_ranks *ranks, const struct gt_process *process,
				    const struct gt_task_id *id)
{
	struct cluster *cluster = resolve(g_hash_table_lookup(ranks->by_process, process));
	struct gt_rank *rank = g_hash_table_lookup(cluster->by_index, &id->index);
	if (!rank) {
		rank = add_rank(cluster, id);
		rank->member.presence =
			cluster->is_whole ? GT_PRESENCE_ABSENT : GT_PRESENCE_UNKNOWN;
		g_ptr_array_add(ranks->unread, rank);
	}
	return rank;
}

const GPtrArray *gt_ranks_unread(const struct gt_ranks *ranks)
{
	return ranks->unread;
}
