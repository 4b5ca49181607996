/* Edges of calls into the runtime. */
#include "common/base/text.h"
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/motion.h"

static void link_partitions(struct gt_graph *graph, struct gt_vertex *call,
			    const struct gt_process *master, uint64_t id)
{
	gt_each(struct gt_partition, part, gt_index_partitions(graph->index, id))
		if (gt_cluster_shared(master, part->process) &&
		    gt_step_is_root(part->process, part->step))
			gt_vertex_link(part->process == master ? call->next : call->also,
				       gt_graph_step(graph, part->process, part->step));
}

/* On a remote master, a client's step has a thread that waits for it but is in no API call. */
static void link_remote_master(struct gt_graph *graph, struct gt_vertex *call)
{
	gt_each(struct gt_member, member, call->process->members) {
		const struct gt_process *server =
			member->connected ? gt_index_process(graph->index, call->process, member)
					  : NULL;
		if (!server || !gt_process_is_running(server))
			continue;
		gt_each(struct gt_thread, thread, server->threads)
			if (thread->step && !thread->entry)
				link_partitions(graph, call, server, thread->step);
	}
}

/* With no step to follow, a call into a cluster waits for the tasks that cannot answer. */
static void link_silent_members(struct gt_graph *graph, struct gt_vertex *call,
				const struct gt_process *master, bool connected_only)
{
	gt_each(struct gt_member, member, master->members) {
		if (connected_only && !member->connected)
			continue;
		struct gt_vertex *peer = gt_graph_member(graph, master, member);
		if (peer->kind == GT_VERTEX_UNREAD || !gt_process_is_running(peer->process))
			gt_vertex_link(call->next, peer);
	}
}

/* An eager client runs functions on its servers, where they appear as steps without a caller. */
static void link_remote_functions(struct gt_graph *graph, struct gt_vertex *call)
{
	gt_each(struct gt_member, member, call->process->members) {
		const struct gt_process *server =
			member->connected ? gt_index_process(graph->index, call->process, member)
					  : NULL;
		if (server && server != call->process && !gt_process_has_call(server) &&
		    !(call->thread->entry_facts.kinds & GT_FRAME_DISTRIBUTES))
			gt_graph_link_unclaimed_steps(graph, call->next, server);
	}
}

static bool has_edges(const struct gt_vertex *vertex)
{
	return vertex->next->len || vertex->also->len;
}

void gt_expand_call(struct gt_graph *graph, struct gt_vertex *call)
{
	const struct gt_thread *thread = call->thread;
	struct gt_vertex *inner =
		gt_graph_thread(graph, call->process, thread, MAX(thread->entry_depth, 0));
	bool is_parked = inner->kind == GT_VERTEX_THREAD && thread->wait == GT_WAIT_CONDITION &&
			 !thread->stages->len && thread->object == GT_OBJECT_NONE;
	if (thread->step)
		link_partitions(graph, call, call->process, thread->step);
	else if (thread->entry_facts.kinds & GT_FRAME_REMOTE_CLIENT)
		link_remote_master(graph, call);
	else if (is_parked && !(thread->entry_facts.kinds & GT_FRAME_DISTRIBUTES))
		gt_graph_link_unclaimed_steps(graph, call->next, call->process);

	bool may_await_peers =
		inner->kind == GT_VERTEX_THREAD &&
		(is_parked || thread->wait == GT_WAIT_EVENTS || thread->wait == GT_WAIT_SLEEP);
	if (!has_edges(call) && may_await_peers)
		link_silent_members(graph, call, call->process, true);
	if (!has_edges(call) && is_parked && !thread->step)
		link_remote_functions(graph, call);
	if (!has_edges(call) && may_await_peers && !thread->step) {
		link_silent_members(graph, call, call->process, false);
		gt_each(struct gt_member, member, call->process->members) {
			const struct gt_process *server =
				member->task
					? NULL
					: gt_index_process(graph->index, call->process, member);
			if (server)
				link_silent_members(graph, call, server, false);
		}
	}
	if (!has_edges(call))
		g_ptr_array_add(call->next, inner);
}
