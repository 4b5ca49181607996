/*
 * Edges of a rank's collectives, sends and receives. The ranks of a group number its collectives
 * alike, so a rank has joined one if it has begun that many.
 */
#include <stdlib.h>
#include <string.h>

#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/limits.h"
#include "inspector/analyze/graph/motion.h"

static uint64_t count_elements(const char *shape)
{
	uint64_t count = 1;
	for (const char *at = strchr(shape, '['); at && at[1] != ']'; at = strchr(at + 1, ','))
		count *= strtoull(at + 1, NULL, 10);
	return count;
}

/* A backend sees only bytes, so f32[2, 3] fits f32[6]. */
static bool shapes_differ(const char *a, const char *b)
{
	if (!a || !b)
		return false;
	bool have_types = *a != '[' && *b != '[';
	return ((have_types && strncmp(a, b, strcspn(a, "[") + 1) != 0) ||
		count_elements(a) != count_elements(b));
}

static bool ops_conflict(const struct gt_node *a, const struct gt_node *b)
{
	if (g_str_equal(a->op, GT_ANY_VALUE) || g_str_equal(b->op, GT_ANY_VALUE))
		return false;
	return !g_str_equal(a->op, b->op) ||
	       (a->has_uniform_shape && shapes_differ(a->shape, b->shape));
}

static bool are_alike(const struct gt_node *a, const struct gt_node *b)
{
	return !ops_conflict(a, b) &&
	       (!a->module || !b->module || g_str_equal(a->module, b->module));
}

static bool have_one_place(const struct gt_node *a, const struct gt_node *b)
{
	return a->action == b->action && a->group == b->group && a->instance == b->instance;
}

static const struct gt_node *find_counterpart(const struct gt_process *peer,
					      const struct gt_vertex *vertex)
{
	const struct gt_node *own = vertex->node;
	enum gt_action facing = own->action == GT_ACTION_SEND ? GT_ACTION_RECEIVE : GT_ACTION_SEND;
	gt_each(struct gt_step, step, peer->steps)
		gt_each(struct gt_node, node, step->nodes)
			if (own->action == GT_ACTION_COLLECTIVE
				    ? have_one_place(node, own)
				    : node->action == facing && node->group == own->group &&
					      (!node->peer ||
					       node->peer_id.index ==
						       vertex->process->task_id.index))
				return node;
	return NULL;
}

/* On a GPU, a backward pass runs on another thread than the one that asked for it. */
static const struct gt_thread *find_main_work(const struct gt_process *process)
{
	const struct gt_thread *main_thread = gt_process_thread(process, process->pid);
	return main_thread && gt_thread_has_delegated(main_thread)
		       ? gt_process_thread(process, main_thread->owner)
		       : main_thread;
}

/* What one rank's main thread has begun, the other's main thread has to join. */
static void link_rank(struct gt_graph *graph, struct gt_vertex *vertex,
		      const struct gt_process *peer)
{
	struct gt_vertex *process = gt_graph_vertex(
		graph, (struct gt_vertex){ .kind = GT_VERTEX_PROCESS, .process = peer });
	const struct gt_thread *own = find_main_work(vertex->process),
			       *theirs = find_main_work(peer);
	bool is_in_exchange = theirs && theirs->entry && gt_process_step_of(peer, theirs) &&
			      gt_process_is_running(peer) &&
			      !gt_process_is_finishing_steps(peer, true);
	if (is_in_exchange && own && own->tid == vertex->step->caller) {
		g_ptr_array_add(vertex->next, gt_graph_thread(graph, peer, theirs, GT_ABSENT));
		g_ptr_array_add(vertex->possible, process);
	} else {
		g_ptr_array_add(vertex->next, process);
	}
}

/* Returns NULL, after linking to it, for a rank that cannot act or is not in the snapshot. */
static const struct gt_process *find_running(struct gt_graph *graph, struct gt_vertex *vertex,
					     const struct gt_task_id *id)
{
	if (id->index == vertex->process->task_id.index)
		return vertex->process;
	const struct gt_rank *rank = gt_ranks_find(graph->ranks, vertex->process, id);
	if (rank->process && gt_process_is_running(rank->process))
		return rank->process;
	struct gt_vertex unread = { .kind = GT_VERTEX_UNREAD,
				    .process = vertex->process,
				    .member = &rank->member,
				    .is_absent = rank->member.presence == GT_PRESENCE_ABSENT };
	if (rank->process)
		link_rank(graph, vertex, rank->process);
	else
		g_ptr_array_add(vertex->next, gt_graph_vertex(graph, unread));
	return NULL;
}

static bool has_made_group(const struct gt_process *peer, const struct gt_collective_group *group)
{
	gt_each(struct gt_collective_group, made, peer->collective_groups)
		if (made->backend && g_strcmp0(made->name, group->name) == 0)
			return true;
	return false;
}

static void link_member(struct gt_graph *graph, struct gt_vertex *vertex,
			const struct gt_collective_group *group, const struct gt_process *peer)
{
	const struct gt_node *own = vertex->node, *theirs = find_counterpart(peer, vertex);
	const struct gt_collective_group *record = gt_process_collective_group(peer, group->key);
	bool has_joined = theirs	     ? are_alike(own, theirs)
			  : own->makes_group ? has_made_group(peer, group)
					     : record && record->issued >= MAX(own->instance, 1);
	vertex->joined += has_joined;
	vertex->has_conflict |= theirs && own->instance != GT_ABSENT && ops_conflict(own, theirs);
	if (has_joined && theirs)
		g_ptr_array_add(vertex->waiters, (void *)peer);
	else if (!has_joined && !theirs && !own->makes_group && record &&
		 record->issued == GT_ABSENT)
		vertex->uncertain = true;
	else if (!has_joined)
		link_rank(graph, vertex, peer);
}

static void link_members(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_collective_group *group =
		gt_process_collective_group(vertex->process, vertex->node->group);
	vertex->uncertain = !group || !group->members->len;
	if (!group)
		return;
	int64_t count = 0;
	gt_each(struct gt_task_range, range, group->members) {
		struct gt_task_id id = { g_intern_string(range->job), range->first };
		for (int64_t i = 0;
		     i < range->count && id.index <= INT32_MAX && count++ < GT_MAX_RANKS;
		     i++, id.index += MAX(range->stride, 1)) {
			const struct gt_process *peer = find_running(graph, vertex, &id);
			if (peer)
				link_member(graph, vertex, group, peer);
		}
	}
	vertex->uncertain |= count > GT_MAX_RANKS;
}

/* All ranks in one collective wait for the same others, so they share one set of edges. */
static bool share_edges(const struct gt_graph *graph, struct gt_vertex *vertex)
{
	gt_each(struct gt_vertex, first, graph->collectives)
		if (first->waiters && have_one_place(first->node, vertex->node) &&
		    are_alike(first->node, vertex->node) &&
		    gt_contains(first->waiters, vertex->process)) {
			gt_vertex_share_edges(vertex, first);
			return true;
		}
	return false;
}

void gt_expand_exchange(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_node *node = vertex->node;
	if (node->action == GT_ACTION_COLLECTIVE && share_edges(graph, vertex))
		return;
	vertex->waiters = g_ptr_array_new();
	if (node->action == GT_ACTION_COLLECTIVE) {
		g_ptr_array_add(graph->collectives, vertex);
		link_members(graph, vertex);
	} else {
		const struct gt_process *peer =
			node->peer_id.job ? find_running(graph, vertex, &node->peer_id) : NULL;
		if (peer && !find_counterpart(peer, vertex))
			link_rank(graph, vertex, peer);
	}
	if (!gt_contains(vertex->waiters, vertex->process))
		g_ptr_array_add(vertex->waiters, (void *)vertex->process);
}
