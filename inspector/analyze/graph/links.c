/* Edges to steps and nodes that several kinds of wait have in common. */
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/finished_receives.h"
#include "inspector/model/flow.h"

void gt_graph_link_blockers(struct gt_graph *graph, GPtrArray *edges,
			    const struct gt_process *process, const struct gt_step *step,
			    const struct gt_node *node)
{
	if (node->state == GT_NODE_RUNNING) {
		gt_vertex_link(edges, gt_graph_node(graph, process, step, node));
		return;
	}
	bool found = false;
	g_autoptr(GPtrArray) upstream = gt_step_reach_from(step, node, GT_UPSTREAM, NULL);
	g_autoptr(GPtrArray) running = gt_step_running(graph->index, process, step);
	gt_each(struct gt_node, ancestor, upstream)
		if (ancestor->state == GT_NODE_RUNNING && gt_contains(running, ancestor)) {
			gt_vertex_link(edges, gt_graph_node(graph, process, step, ancestor));
			found = true;
		}
	if (!found)
		gt_vertex_link(edges, gt_graph_step(graph, process, step));
}

static bool is_claimed(const struct gt_graph *graph, const struct gt_process *process,
		       const struct gt_step *step)
{
	gt_each(struct gt_step, sibling, process->steps)
		if ((sibling == step || (step->id && sibling->id == step->id)) &&
		    (gt_step_is_called_from(sibling, process) ||
		     !gt_step_is_root(process, sibling)))
			return true;
	gt_each(struct gt_process, caller, gt_index_callers(graph->index, step->id))
		if (gt_cluster_shared(process, caller))
			return true;
	return false;
}

void gt_graph_link_unclaimed_steps(struct gt_graph *graph, GPtrArray *edges,
				   const struct gt_process *process)
{
	gt_each(struct gt_step, step, process->steps)
		if (!is_claimed(graph, process, step))
			gt_vertex_link(edges, gt_graph_step(graph, process, step));
}
