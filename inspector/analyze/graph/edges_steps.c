/* Edges of steps, nodes and thread pools. */
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/finished_receives.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/model/flow.h"

static bool pool_has_idle_thread(const struct gt_process *process, uint64_t pool)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->pool_id == pool && thread->wait == GT_WAIT_WORK)
			return true;
	return false;
}

/* A sample of a loop of tiny kernels often shows none running, so link to the loop's switches. */
static void link_open_loops(struct gt_graph *graph, struct gt_vertex *vertex)
{
	gt_each(struct gt_node, node, vertex->step->nodes)
		if (node->action == GT_ACTION_SWITCH && node->loop && node->runs > 1 &&
		    node->branch == 1)
			g_ptr_array_add(vertex->next,
					gt_graph_node(graph, vertex->process, vertex->step, node));
}

void gt_expand_step(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_step *step = vertex->step;
	g_autoptr(GPtrArray) running = gt_step_running(graph->index, vertex->process, step);
	gt_each(struct gt_node, node, running)
		g_ptr_array_add(vertex->next, gt_graph_node(graph, vertex->process, step, node));
	if (step->moved && !running->len)
		link_open_loops(graph, vertex);
	vertex->uncertain = gt_step_is_uncertain(step, running->len);
	if (step->outstanding > running->len && step->pool_id &&
	    !pool_has_idle_thread(vertex->process, step->pool_id))
		g_ptr_array_add(
			vertex->next,
			gt_graph_vertex(graph, (struct gt_vertex){ .kind = GT_VERTEX_POOL,
								   .process = vertex->process,
								   .step = step }));

	// A step ends when all its partitions have.
	if (!step->id || !gt_step_is_root(vertex->process, step))
		return;
	gt_each(struct gt_partition, other, gt_index_partitions(graph->index, step->id))
		if (other->step != step && gt_cluster_shared(vertex->process, other->process) &&
		    gt_step_is_root(other->process, other->step))
			g_ptr_array_add(vertex->also,
					gt_graph_step(graph, other->process, other->step));
}

void gt_expand_pool(struct gt_graph *graph, struct gt_vertex *vertex)
{
	gt_each(struct gt_thread, thread, vertex->process->threads)
		if (thread->pool_id == vertex->step->pool_id)
			gt_vertex_link(vertex->next,
				       gt_graph_thread(graph, vertex->process, thread, GT_ABSENT));
}

static void link_sender(struct gt_graph *graph, struct gt_vertex *receive,
			const struct gt_process *process)
{
	gt_each(struct gt_step, step, process->steps) {
		if (step->id != receive->step->id)
			continue;
		gt_each(struct gt_node, node, step->nodes)
			if (node->action == GT_ACTION_SEND && !gt_node_is_over(node) &&
			    g_strcmp0(node->channel, receive->node->channel) == 0)
				gt_graph_link_blockers(graph, receive->next, process, step, node);
	}
}

/* A worker whose step fails can leave its partition on a parameter server waiting for ever. */
static bool is_abandoned(const struct gt_vertex *receive, const struct gt_process *sender)
{
	return !sender->steps->len && !gt_process_has_call(sender) &&
	       !gt_process_has_call(receive->process);
}

static void expand_receive(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_member *member = gt_cluster_member(vertex->process, vertex->node->peer);
	struct gt_vertex *peer = member ? gt_graph_member(graph, vertex->process, member) : NULL;
	if (peer && (peer->kind == GT_VERTEX_UNREAD || !gt_process_is_running(peer->process) ||
		     is_abandoned(vertex, peer->process)))
		g_ptr_array_add(vertex->next, peer);
	else
		link_sender(graph, vertex, peer ? peer->process : vertex->process);
}

static void expand_kernel(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_process *process = vertex->process;
	gt_each(struct gt_step, step, process->steps)
		if (gt_at(vertex->step->nodes, step->parent_node) == vertex->node &&
		    gt_at(process->steps, step->parent_step) == vertex->step)
			gt_vertex_link(vertex->next, gt_graph_step(graph, process, step));
	if (vertex->next->len)
		return;
	const struct gt_thread *thread = gt_process_thread(process, vertex->node->tid);
	if (thread)
		g_ptr_array_add(vertex->next,
				gt_graph_thread(graph, process, thread, vertex->node->depth));
	else if (vertex->node->action == GT_ACTION_CALL)
		gt_graph_link_unclaimed_steps(graph, vertex->next, process);
}

void gt_expand_node(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_node *node = vertex->node;
	struct gt_vertex resource = {
		.kind = node->action == GT_ACTION_GIVE ? GT_VERTEX_SPACE : GT_VERTEX_SUPPLY,
		.process = vertex->process,
		.step = vertex->step,
		.node = node,
		.resource = gt_process_resource(vertex->process, node->resource)
	};
	if (gt_vertex_is_exchange(vertex))
		gt_expand_exchange(graph, vertex);
	else if (resource.resource && node->action != GT_ACTION_UNLOCK)
		g_ptr_array_add(vertex->next, gt_graph_vertex(graph, resource));
	else if (node->action == GT_ACTION_RECEIVE)
		expand_receive(graph, vertex);
	else if (node->action == GT_ACTION_COLLECTIVE)
		gt_expand_collective(graph, vertex);
	else
		expand_kernel(graph, vertex);
}
