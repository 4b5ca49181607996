/* Edges of queues, accumulators and locks: who else would have to act. */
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
				gt_graph_link_blockers(graph, vertex->next, vertex->process, step,
						       node);
	}
	if (!vertex->next->len || resource->kind == GT_RESOURCE_ACCUMULATOR)
		link_replicas(graph, vertex);
}
