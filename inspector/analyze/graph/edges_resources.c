/* Edges of resources and collectives: who else would have to act. */
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/graph/replicas.h"

static bool acts_on(const struct gt_node *node, enum gt_action action,
		    const struct gt_resource *resource)
{
	return node->action == action && g_strcmp0(node->resource, resource->name) == 0;
}

static bool has_done(const struct gt_step *step, enum gt_action action,
		     const struct gt_resource *resource)
{
	gt_each(struct gt_node, node, step->nodes)
		if (node->state == GT_NODE_DONE && acts_on(node, action, resource))
			return true;
	return false;
}

static bool has_contributed(const struct gt_graph *graph, const struct gt_vertex *supply,
			    const struct gt_process *replica)
{
	if (replica == supply->process) {
		gt_each(struct gt_step, step, replica->steps)
			if (has_done(step, GT_ACTION_GIVE, supply->resource) &&
			    gt_step_is_called_from(step, replica))
				return true;
		return false;
	}
	gt_each(struct gt_thread, thread, replica->threads) {
		if (!thread->step)
			continue;
		gt_each(struct gt_partition, part, gt_index_partitions(graph->index, thread->step))
			if (part->process == supply->process &&
			    has_done(part->step, GT_ACTION_GIVE, supply->resource))
				return true;
	}
	return false;
}

static bool runs_steps(const struct gt_graph *graph, const struct gt_vertex *wait,
		       const struct gt_process *process)
{
	(void)graph;
	// The host of a queue may itself be in a call only to hear when the job is over.
	return (process != wait->process && gt_process_has_call(process)) ||
	       gt_process_is_finishing_steps(process, true);
}

static void link_replicas(struct gt_graph *graph, struct gt_vertex *vertex)
{
	bool sums = vertex->resource->kind == GT_RESOURCE_ACCUMULATOR;
	g_autoptr(GPtrArray) replicas =
		gt_replicas_find(graph, vertex, sums ? has_contributed : runs_steps,
				 sums ? vertex->node->needs : GT_ABSENT);
	gt_each(struct gt_vertex, replica, replicas)
		if (replica->kind == GT_VERTEX_UNREAD ||
		    (sums ? !has_contributed(graph, vertex, replica->process)
			  : !gt_process_has_call(replica->process)))
			gt_vertex_link(vertex->next, replica);
}

void gt_expand_resource(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_resource *resource = vertex->resource;
	bool is_lock = resource->kind == GT_RESOURCE_MUTEX;
	enum gt_action relief = vertex->kind == GT_VERTEX_SPACE ? GT_ACTION_TAKE : GT_ACTION_GIVE;
	if (is_lock)
		relief = GT_ACTION_UNLOCK;
	gt_each(struct gt_step, step, vertex->process->steps) {
		if (is_lock && !has_done(step, GT_ACTION_LOCK, resource))
			continue;
		gt_each(struct gt_node, node, step->nodes)
			if (!gt_node_is_over(node) && acts_on(node, relief, resource))
				gt_link_blockers(graph, vertex->next, vertex->process, step, node);
	}
	if (!vertex->next->len || resource->kind == GT_RESOURCE_ACCUMULATOR)
		link_replicas(graph, vertex);
}

/* Link to the other collectives that the process is in; tell whether it has joined this one. */
static bool link_rivals(struct gt_graph *graph, struct gt_vertex *vertex,
			const struct gt_process *process, GPtrArray *rivals)
{
	const struct gt_node *own = vertex->node;
	int64_t joined_before = vertex->joined;
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes) {
			if (node->action != GT_ACTION_COLLECTIVE || node->state != GT_NODE_RUNNING)
				continue;
			if (node->group == own->group && node->instance == own->instance)
				vertex->joined++;
			else
				gt_vertex_link(rivals, gt_graph_node(graph, process, step, node));
		}
	return vertex->joined > joined_before;
}

/* All who are in one collective wait for the same, which is worked out once. */
static bool share_edges(const struct gt_graph *graph, struct gt_vertex *vertex)
{
	gt_each(struct gt_vertex, first, graph->collectives)
		if (first->node->group == vertex->node->group &&
		    first->node->instance == vertex->node->instance &&
		    first->process->members->len == vertex->process->members->len &&
		    gt_cluster_shared(first->process, vertex->process)) {
			g_ptr_array_unref(vertex->next);
			vertex->next = g_ptr_array_ref(first->next);
			vertex->joined = first->joined;
			return true;
		}
	return false;
}

static int64_t count_collectives(const struct gt_process *process, const struct gt_node *like)
{
	int64_t count = 0;
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes)
			count += node->action == GT_ACTION_COLLECTIVE &&
				 node->state == GT_NODE_RUNNING &&
				 (!like ||
				  (node->group == like->group && node->instance == like->instance));
	return count;
}

static bool is_in_a_collective(const struct gt_graph *graph, const struct gt_vertex *wait,
			       const struct gt_process *process)
{
	(void)graph;
	(void)wait;
	return count_collectives(process, NULL) > 0;
}

void gt_expand_collective(struct gt_graph *graph, struct gt_vertex *vertex)
{
	if (share_edges(graph, vertex))
		return;
	g_ptr_array_add(graph->collectives, vertex);
	// Each task has as many devices in the group as this one.
	int64_t size = vertex->node->group_size;
	int64_t devices = MAX(count_collectives(vertex->process, vertex->node), 1);
	g_autoptr(GPtrArray) replicas = gt_replicas_find(graph, vertex, is_in_a_collective,
							 size > 0 ? size / devices : GT_ABSENT);
	gt_each(struct gt_vertex, peer, replicas) {
		bool can_act =
			peer->kind == GT_VERTEX_PROCESS && gt_process_is_running(peer->process);
		g_autoptr(GPtrArray) rivals = g_ptr_array_new();
		if (can_act && link_rivals(graph, vertex, peer->process, rivals))
			continue;
		if (rivals->len)
			g_ptr_array_extend(vertex->next, rivals, NULL, NULL);
		else
			gt_vertex_link(vertex->next, peer);
	}
	if (!vertex->process->members->len) // The members are devices of this process.
		link_rivals(graph, vertex, vertex->process, vertex->next);
}
