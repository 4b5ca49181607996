#include "inspector/analyze/explain/groups.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/rank_words.h"
#include "inspector/analyze/explain/words.h"

enum {
	MOST_CONTRASTED = 2,
	ODD_BELOW_ONE_IN = 4, /**< An odd group is at most this fraction of the majority. */
};

struct grouping {
	GPtrArray *groups;
	GHashTable *by_key;
};

static void group_free(void *data)
{
	struct gt_group *group = data;
	g_free(group->job);
	g_free(group->rest);
	g_free(group->place);
	g_clear_pointer(&group->tasks, g_ptr_array_unref);
	g_free(group);
}

static struct gt_group *group_new(const char *verb, char *rest)
{
	struct gt_group *group = g_new0(struct gt_group, 1);
	group->verb = verb;
	group->rest = rest;
	return group;
}

/* Adds @p task to the group that matches @p like, and takes ownership of @p like. */
static void join(struct grouping *grouping, struct gt_group_task task, struct gt_group *like)
{
	like->job = g_strdup(task.task_id.job);
	char *key = g_strjoin("\n", like->job ? like->job : "/", like->verb, like->rest,
			      like->place, NULL);
	struct gt_group *group = g_hash_table_lookup(grouping->by_key, key);
	if (group) {
		group_free(like);
	} else {
		group = like;
		group->tasks = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(grouping->groups, group);
	}
	g_hash_table_insert(grouping->by_key, key, group);
	g_ptr_array_add(group->tasks, g_memdup2(&task, sizeof task));
}

static struct gt_group *describe_exchange(const struct gt_vertex *vertex)
{
	bool is_collective = vertex->node->action == GT_ACTION_COLLECTIVE;
	g_autofree char *name = is_collective ? gt_words_exchange(vertex->process, vertex->node)
					      : g_strdup(vertex->node->op);
	return group_new("wait", g_strconcat("in ", name, NULL));
}

/* Omits ids, ages and the names of receives, which differ even among workers that do the same. */
static struct gt_group *describe_call(const struct gt_stall *stall)
{
	if (stall->motion == GT_MOVING && !stall->process->cluster)
		return group_new("are", g_strdup("busy in one step"));
	gt_each(struct gt_vertex, vertex, stall->dependencies->vertices) {
		const struct gt_node *node = vertex->node;
		if (vertex->kind != GT_VERTEX_NODE)
			continue;
		if (gt_vertex_is_exchange(vertex))
			return describe_exchange(vertex);
		if (vertex->process != stall->process) {
			g_autofree char *peer = gt_words_process(vertex->process);
			return group_new("wait", g_strconcat("on ", peer, NULL));
		}
		if (node->action == GT_ACTION_RECEIVE && node->peer && !node->peer_id.is_local) {
			g_autofree char *peer = gt_words_task(node->peer, &node->peer_id);
			return group_new("wait", g_strconcat("on ", peer, NULL));
		}
		if (node->action == GT_ACTION_COLLECTIVE) {
			g_autofree char *name = gt_words_collective(node);
			return group_new("wait", g_strconcat("in the collective of ", name, NULL));
		}
		const struct gt_vertex *next = gt_at(vertex->next, 0);
		if (!next || next->kind != GT_VERTEX_STEP)
			return group_new("wait", g_strconcat("in node ", node->name, NULL));
	}
	const char *call =
		stall->thread->entry ? gt_thread_entry_name(stall->thread) : stall->thread->api;
	return group_new("wait", g_strconcat("in ", call ? call : "a call", NULL));
}

static struct gt_group *describe_stepless(const struct gt_process *process,
					  const struct gt_thread *thread)
{
	if (thread && thread->object == GT_OBJECT_BATCH)
		return group_new("wait", g_strdup("for a batch"));
	if (process->steps->len && !process->cluster)
		return group_new("serve", g_strdup("steps"));
	if (thread && gt_thread_is_computing(process, thread))
		return group_new("compute", g_strdup(process->cluster ? "outside any collective"
								      : "outside any step"));
	const char *call = thread ? gt_words_call(process, thread) : NULL;
	// "Idle" means that a task runs no step. For other processes it would read as a verdict.
	if (!process->task || process->cluster)
		return group_new("are",
				 call ? g_strdup_printf("in %s()", call) : g_strdup("waiting"));
	return group_new("are", call ? g_strdup_printf("idle in %s()", call) : g_strdup("idle"));
}

static struct gt_group *describe(const struct gt_process *process, const struct gt_stall *stall)
{
	if (process->state == GT_PROCESS_EXITED)
		return group_new("have", g_strdup("exited"));
	if (!gt_process_is_running(process))
		return group_new(
			"are", g_strdup(gt_process_is_stopped(process) ? "stopped" : "unreadable"));
	if (gt_process_is_backtrace(process))
		return group_new("are", g_strdup("known from a backtrace only"));
	if (gt_process_is_finishing_steps(process, true))
		return group_new("finish", g_strdup("steps"));
	if (!stall && gt_process_has_call(process))
		return group_new("are", g_strdup("in a call that was not followed"));
	const struct gt_thread *thread =
		stall ? stall->user : gt_process_thread(process, process->pid);
	struct gt_group *like = stall ? describe_call(stall) : describe_stepless(process, thread);
	const struct gt_python_frame *frame =
		thread && thread->wait != GT_WAIT_NONE
			? gt_at(thread->python, gt_thread_user_frame(thread))
			: NULL;
	if (frame)
		like->place = gt_python_frame_place(frame);
	return like;
}

static bool serves_a_rank(const struct gt_process_roles *roles, const struct gt_process *process)
{
	const struct gt_process *parent = gt_process_parent(roles, process);
	return !process->task &&
	       (process->loader_worker != GT_ABSENT || (parent && parent->cluster));
}

static void add_processes(struct grouping *grouping, const struct gt_snapshot *snapshot,
			  const struct gt_process_roles *roles, const GPtrArray *stalls)
{
	g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_stall, stall, stalls)
		if (stall->thread &&
		    (stall->thread->entry ||
		     (gt_thread_has_delegated(stall->thread) && stall->needs_runtime)) &&
		    stall->thread->role == GT_ROLE_APPLICATION &&
		    !g_hash_table_contains(calls, stall->process))
			g_hash_table_insert(calls, (void *)stall->process, stall);
	gt_each(struct gt_process, process, snapshot->processes) {
		if (gt_process_is_beside_job(roles, process) || serves_a_rank(roles, process))
			continue;
		const struct gt_stall *stall = g_hash_table_lookup(calls, process);
		// A forked helper inherits its parent's task, but is no second worker.
		struct gt_group_task task = { process, .host = process->host, .stall = stall };
		if (!process->lost_threads) {
			task.task = process->task;
			task.task_id = process->task_id;
		}
		join(grouping, task, describe(process, stall));
	}
}

static void add_missing_task(struct grouping *grouping, const struct gt_member *member,
			     const struct gt_host *host, bool is_absent)
{
	const char *state = is_absent ? "not running" : "not in the snapshot";
	struct gt_group *like =
		group_new("are", g_strdup(host && host->error ? "out of reach" : state));
	like->is_unread = !is_absent;
	join(grouping,
	     (struct gt_group_task){ .task = member->task,
				     .task_id = member->task_id,
				     .host = host ? host->name : NULL },
	     like);
}

static void add_missing_tasks(struct grouping *grouping, struct gt_graph *graph)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(struct gt_process, process, graph->snapshot->processes)
		gt_each(struct gt_member, member, process->members) {
			if (!member->task || g_hash_table_contains(seen, member))
				continue;
			g_hash_table_add(seen, member);
			const struct gt_vertex *peer = gt_graph_member(graph, process, member);
			if (peer->kind == GT_VERTEX_UNREAD && g_hash_table_add(added, member->task))
				add_missing_task(grouping, member, peer->host, peer->is_absent);
		}
	gt_each(struct gt_rank, rank, gt_ranks_unread(graph->ranks))
		add_missing_task(grouping, &rank->member, NULL,
				 rank->member.presence == GT_PRESENCE_ABSENT);
}

static int compare_tasks(const void *a, const void *b)
{
	const char *left = (*(struct gt_group_task *const *)a)->task,
		   *right = (*(struct gt_group_task *const *)b)->task;
	return strverscmp(left ? left : "", right ? right : "");
}

static int compare_sizes(const void *a, const void *b)
{
	return (int)(*(struct gt_group *const *)b)->tasks->len -
	       (int)(*(struct gt_group *const *)a)->tasks->len;
}

static int compare_oddness(const void *a, const void *b, void *largest)
{
	const struct gt_group *left = *(struct gt_group *const *)a,
			      *right = *(struct gt_group *const *)b;
	return (2 * (right == largest) + right->is_odd) - (2 * (left == largest) + left->is_odd);
}

/* Returns another group that holds more than half of the tasks of the same job, or NULL. */
static const struct gt_group *majority_beside(const GPtrArray *groups, const struct gt_group *group)
{
	const struct gt_group *largest = NULL;
	unsigned all = 0;
	gt_each(struct gt_group, other, groups)
		if (g_strcmp0(other->job, group->job) == 0) {
			largest = largest && largest->tasks->len >= other->tasks->len ? largest
										      : other;
			all += other->tasks->len;
		}
	return largest && largest != group && 2 * largest->tasks->len > all ? largest : NULL;
}

GPtrArray *gt_groups_fold(struct gt_graph *graph, const struct gt_process_roles *roles,
			  const GPtrArray *stalls)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct grouping grouping = { g_ptr_array_new_with_free_func(group_free), by_key };
	add_processes(&grouping, graph->snapshot, roles, stalls);
	add_missing_tasks(&grouping, graph);
	g_ptr_array_sort(grouping.groups, compare_sizes);
	gt_each(struct gt_group, group, grouping.groups) {
		const struct gt_group *majority = majority_beside(grouping.groups, group);
		unsigned count = group->tasks->len;
		// Processes outside a cluster are not expected to do the same thing.
		group->is_odd = group->job && majority &&
				(count == 1 || count * ODD_BELOW_ONE_IN <= majority->tasks->len);
		g_ptr_array_sort(group->tasks, compare_tasks);
	}
	g_ptr_array_sort_with_data(grouping.groups, compare_oddness, gt_at(grouping.groups, 0));
	return grouping.groups;
}

static char *name_ranges(const struct gt_group *group)
{
	g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(int64_t));
	gt_each(struct gt_group_task, task, group->tasks)
		gt_number_add(indices, task->task_id.index);
	return gt_words_tasks(group->job, indices, ", ");
}

char *gt_group_who(const struct gt_group *group)
{
	const struct gt_group_task *first = group->tasks->pdata[0];
	if (group->tasks->len > 1)
		return group->job ? name_ranges(group)
				  : g_strdup_printf("%u processes", group->tasks->len);
	g_autofree char *name = first->task ? gt_words_task(first->task, &first->task_id) : NULL;
	if (!name)
		return gt_words_process_and_pid(first->process);
	bool needs_host = first->process ? first->process->among_hosts : first->host != NULL;
	return needs_host ? g_strconcat(name, " on ", first->host, NULL) : g_steal_pointer(&name);
}

char *gt_group_doing(const struct gt_group *group)
{
	static const char *const singulars[][2] = { { "are", "is" },
						    { "have", "has" },
						    { "finish", "finishes" } };
	bool is_one = group->tasks->len == 1;
	for (size_t i = 0; is_one && i < G_N_ELEMENTS(singulars); i++)
		if (g_str_equal(group->verb, singulars[i][0]))
			return g_strconcat(singulars[i][1], " ", group->rest, NULL);
	return g_strconcat(group->verb, is_one ? "s " : " ", group->rest, NULL);
}

static char *doing_unlike(const struct gt_group *group, const struct gt_group *majority)
{
	g_autofree char *doing = gt_group_doing(group);
	if (group->place && majority && g_str_equal(group->rest, majority->rest))
		return g_strconcat(doing, " from another place, ", group->place, NULL);
	return g_steal_pointer(&doing);
}

char *gt_groups_contrast(const GPtrArray *groups)
{
	const struct gt_group *majority = NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned named = 0, unnamed = 0;
	gt_each(struct gt_group, group, groups) {
		if (!group->is_odd || (majority && !g_str_equal(majority->job, group->job)))
			continue;
		majority = majority ? majority : majority_beside(groups, group);
		g_autofree char *who = gt_group_who(group), *doing = doing_unlike(group, majority);
		if (named++ < MOST_CONTRASTED)
			g_string_append_printf(text, "; %s %s", who, doing);
		else
			unnamed += group->tasks->len;
	}
	if (!majority)
		return NULL;
	if (unnamed)
		g_string_append_printf(text, "; and %u more", unnamed);
	g_autofree char *doing = gt_group_doing(majority);
	return g_strdup_printf("%u %s%s %s%s.", majority->tasks->len, majority->job,
			       g_str_has_suffix(majority->job, "ss")  ? "es"
			       : g_str_has_suffix(majority->job, "s") ? " tasks"
								      : "s",
			       doing, text->str);
}
