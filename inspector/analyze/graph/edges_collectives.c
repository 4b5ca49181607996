/* Edges of a collective: the members of its group that have not joined it. */
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/graph/replicas.h"

static bool is_running_collective(const struct gt_node *node)
{
	return node->action == GT_ACTION_COLLECTIVE && node->state == GT_NODE_RUNNING;
}

static bool is_same_collective(const struct gt_node *a, const struct gt_node *b)
{
	return a->group == b->group && a->instance == b->instance;
}

/* With @p like, only the nodes that are in the same collective count. */
static int64_t count_collectives(const struct gt_process *process, const struct gt_node *like)
{
	int64_t count = 0;
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes)
			count += is_running_collective(node) &&
				 (!like || is_same_collective(node, like));
	return count;
}

/* Links to the other collectives that @p process is in. Returns whether it is in any. */
static bool link_other_collectives(struct gt_graph *graph, const struct gt_vertex *vertex,
				   const struct gt_process *process, GPtrArray *edges)
{
	unsigned before = edges->len;
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes)
			if (is_running_collective(node) && !is_same_collective(node, vertex->node))
				g_ptr_array_add(edges, gt_graph_node(graph, process, step, node));
	return edges->len > before;
}

/* All members of one collective wait for the same peers, so they share one set of edges. */
static bool share_edges(const struct gt_graph *graph, struct gt_vertex *vertex)
{
	gt_each(struct gt_vertex, first, graph->collectives)
		if (!first->waiters && is_same_collective(first->node, vertex->node) &&
		    first->process->members->len == vertex->process->members->len &&
		    gt_cluster_shared(first->process, vertex->process)) {
			gt_vertex_share_edges(vertex, first);
			return true;
		}
	return false;
}

static bool is_in_a_collective(const struct gt_graph *graph, const struct gt_vertex *wait,
			       const struct gt_process *process)
{
	(void)graph;
	(void)wait;
	return count_collectives(process, NULL) > 0;
}

static bool can_act(const struct gt_vertex *peer)
{
	return peer->kind == GT_VERTEX_PROCESS && gt_process_is_running(peer->process);
}

static bool is_seen_in_group(const struct gt_vertex *peer, int64_t key)
{
	if (peer->kind != GT_VERTEX_PROCESS)
		return false;
	gt_each(struct gt_step, step, peer->process->steps)
		gt_each(struct gt_node, node, step->nodes)
			if (is_running_collective(node) && node->group == key)
				return true;
	return false;
}

static void link_member(struct gt_graph *graph, struct gt_vertex *vertex, struct gt_vertex *peer,
			GPtrArray *edges)
{
	int64_t joined = can_act(peer) ? count_collectives(peer->process, vertex->node) : 0;
	vertex->joined += joined;
	if (!joined &&
	    !(can_act(peer) && link_other_collectives(graph, vertex, peer->process, edges)))
		g_ptr_array_add(edges, peer);
}

static void link_listed_members(struct gt_graph *graph, struct gt_vertex *vertex,
				const struct gt_collective_group *group)
{
	gt_each(struct gt_member, member, vertex->process->members)
		if (gt_collective_group_has(group, &member->task_id))
			link_member(graph, vertex, gt_graph_member(graph, vertex->process, member),
				    vertex->next);
}

static bool is_computing(const struct gt_vertex *peer)
{
	const struct gt_thread *main_thread =
		can_act(peer) ? gt_process_thread(peer->process, peer->process->pid) : NULL;
	return main_thread && gt_thread_is_computing(peer->process, main_thread);
}

/*
 * Only @p missing of the @p candidates belong to the group, and nothing tells which. A candidate
 * that is in another group's collective, or computes while others do not, may have no part in this
 * wait, so it gets only a `possible` edge.
 */
static void link_candidates(struct gt_graph *graph, struct gt_vertex *vertex,
			    const GPtrArray *candidates, int64_t missing)
{
	int64_t unoccupied = 0, computing = 0;
	gt_each(struct gt_vertex, peer, candidates) {
		unoccupied += !can_act(peer) || !count_collectives(peer->process, NULL);
		computing += is_computing(peer);
	}
	vertex->uncertain = true;
	gt_each(struct gt_vertex, peer, candidates) {
		bool is_occupied = can_act(peer) && count_collectives(peer->process, NULL);
		bool is_only_possible = is_occupied ? unoccupied >= missing
						    : is_computing(peer) && computing < unoccupied;
		link_member(graph, vertex, peer,
			    is_only_possible ? vertex->possible : vertex->next);
	}
}

/*
 * Guesses the members, because a group lists them only once all have joined its first collective.
 */
static void link_likely_members(struct gt_graph *graph, struct gt_vertex *vertex)
{
	// Each task is taken to have as many devices in the group as this one.
	int64_t size = vertex->node->group_size;
	int64_t devices = MAX(count_collectives(vertex->process, vertex->node), 1);
	int64_t missing = size > 0 ? size / devices : GT_ABSENT;
	g_autoptr(GPtrArray) replicas =
		gt_replicas_find(graph, vertex, is_in_a_collective, missing);
	bool are_all_members = size <= 0 || replicas->len <= missing;
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	gt_each(struct gt_vertex, peer, replicas)
		if (are_all_members || is_seen_in_group(peer, vertex->node->group)) {
			link_member(graph, vertex, peer, vertex->next);
			missing--;
		} else {
			g_ptr_array_add(candidates, peer);
		}
	if (candidates->len && missing > 0)
		link_candidates(graph, vertex, candidates, missing);
}

void gt_expand_collective(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_process *process = vertex->process;
	if (share_edges(graph, vertex))
		return;
	g_ptr_array_add(graph->collectives, vertex);
	const struct gt_collective_group *group =
		gt_process_collective_group(process, vertex->node->group);
	if (!process->members->len) {
		// Outside a cluster, the members are devices of this process.
		vertex->joined = count_collectives(process, vertex->node);
		link_other_collectives(graph, vertex, process, vertex->next);
	} else if (group) {
		link_listed_members(graph, vertex, group);
	} else {
		link_likely_members(graph, vertex);
	}
}
