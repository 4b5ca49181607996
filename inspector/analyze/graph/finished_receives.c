#include "inspector/analyze/graph/finished_receives.h"

#include "inspector/analyze/graph/cluster.h"
#include "inspector/model/flow.h"

static bool has_been_sent(const struct gt_index *index, const struct gt_process *process,
			  const struct gt_step *step, const struct gt_node *receive)
{
	const struct gt_member *member = gt_cluster_member(process, receive->peer);
	const struct gt_process *peer = member ? gt_index_process(index, process, member) : NULL;
	if (!peer || receive->action != GT_ACTION_RECEIVE || receive->loop)
		return false;
	gt_each(struct gt_step, partition, peer->steps)
		gt_each(struct gt_node, node, partition->nodes)
			if (partition->id == step->id && node->action == GT_ACTION_SEND &&
			    g_strcmp0(node->channel, receive->channel) == 0)
				return node->state == GT_NODE_DONE;
	return false;
}

GPtrArray *gt_step_running(const struct gt_index *index, const struct gt_process *process,
			   const struct gt_step *step)
{
	g_autoptr(GPtrArray) seen = gt_step_nodes_in(step, GT_NODE_RUNNING);
	if (!step->uncertain)
		return g_steal_pointer(&seen);
	g_autoptr(GPtrArray) kept = g_ptr_array_new();
	gt_each(struct gt_node, node, seen)
		if (!has_been_sent(index, process, step, node))
			g_ptr_array_add(kept, node);
	return kept->len == step->outstanding ? g_steal_pointer(&kept) : g_steal_pointer(&seen);
}

bool gt_step_is_uncertain(const struct gt_step *step, unsigned running_count)
{
	g_autoptr(GPtrArray) seen = gt_step_nodes_in(step, GT_NODE_RUNNING);
	return step->uncertain && running_count == seen->len;
}
