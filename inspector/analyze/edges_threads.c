/* Edges of calls, threads and processes. */
#include "common/text.h"
#include "inspector/analyze/cluster.h"
#include "inspector/analyze/edges.h"
#include "inspector/analyze/motion.h"

static void link_partitions(struct gt_graph *graph, struct gt_vertex *call,
			    const struct gt_process *master, uint64_t id)
{
	gt_each(struct gt_partition, part, gt_roster_partitions(graph->roster, id))
		if (gt_cluster_shared(master, part->process) &&
		    gt_step_is_root(part->process, part->step))
			gt_vertex_link(part->process == master ? call->next : call->also,
				       gt_graph_step(graph, part->process, part->step));
}

/* A client of a remote master waits for a step that no thread over there asked for. */
static void link_remote_master(struct gt_graph *graph, struct gt_vertex *call)
{
	gt_each(struct gt_member, member, call->process->members) {
		const struct gt_process *server =
			member->connected ? gt_roster_process(graph->roster, call->process, member)
					  : NULL;
		if (!server || !gt_process_runs(server))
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
		if (peer->kind == GT_VERTEX_UNREAD || !gt_process_runs(peer->process))
			gt_vertex_link(call->next, peer);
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
			 !thread->stages->len;
	if (thread->step)
		link_partitions(graph, call, call->process, thread->step);
	else if (GT_MATCHES(thread->entry, "*RemoteMaster::*"))
		link_remote_master(graph, call);
	else if (is_parked && !GT_MATCHES(thread->entry, "*Master::*"))
		gt_link_unclaimed_steps(graph, call->next, call->process);

	bool may_await_peers =
		inner->kind == GT_VERTEX_THREAD &&
		(is_parked || thread->wait == GT_WAIT_EVENTS || thread->wait == GT_WAIT_SLEEP);
	if (!has_edges(call) && may_await_peers)
		link_silent_members(graph, call, call->process, true);
	if (!has_edges(call) && may_await_peers && !thread->step) {
		link_silent_members(graph, call, call->process, false);
		gt_each(struct gt_member, member, call->process->members) {
			const struct gt_process *server =
				member->task
					? NULL
					: gt_roster_process(graph->roster, call->process, member);
			if (server)
				link_silent_members(graph, call, server, false);
		}
	}
	if (!has_edges(call))
		g_ptr_array_add(call->next, inner);
}

static bool is_inside(const struct gt_thread *thread, uint64_t stage_address)
{
	gt_each(struct gt_stage, stage, thread->stages)
		if (stage->address == stage_address)
			return true;
	return false;
}

/* A stage that works ahead has threads of its own, or starts functions on a pool. */
static void link_producers(struct gt_graph *graph, struct gt_vertex *wait)
{
	const struct gt_stage *own = wait->thread->stages->pdata[0];
	gt_each(struct gt_step, step, wait->process->steps)
		if (step->stage && is_inside(wait->thread, step->stage))
			gt_vertex_link(wait->next, gt_graph_step(graph, wait->process, step));
	gt_each(struct gt_thread, thread, wait->process->threads) {
		const struct gt_stage *first = gt_at(thread->stages, 0);
		if (first && !thread->entry && first->address != own->address &&
		    is_inside(wait->thread, first->address))
			gt_vertex_link(wait->next,
				       gt_graph_thread(graph, wait->process, thread, GT_ABSENT));
	}
}

static void link_peers(struct gt_graph *graph, struct gt_vertex *wait)
{
	for (unsigned i = 0; i < wait->thread->peers->len; i++) {
		int64_t pid = gt_number_at(wait->thread->peers, i);
		const struct gt_process *peer =
			gt_snapshot_process(graph->snapshot, wait->process, pid);
		struct gt_vertex read = { .kind = GT_VERTEX_PROCESS, .process = peer };
		struct gt_vertex unread = { .kind = GT_VERTEX_UNREAD,
					    .process = wait->process,
					    .thread = wait->thread,
					    .pid = pid };
		gt_vertex_link(peer == wait->process ? wait->also : wait->next,
			       gt_graph_vertex(graph, peer ? read : unread));
	}
}

void gt_expand_thread(struct gt_graph *graph, struct gt_vertex *wait)
{
	const struct gt_thread *owner = gt_process_thread(wait->process, wait->thread->owner);
	if (owner)
		g_ptr_array_add(wait->next,
				gt_graph_thread(graph, wait->process, owner, GT_ABSENT));
	else if (wait->thread->wait == GT_WAIT_CONDITION && wait->thread->stages->len)
		link_producers(graph, wait);
	else
		link_peers(graph, wait);
}

void gt_expand_process(struct gt_graph *graph, struct gt_vertex *process)
{
	if (!gt_process_runs(process->process) || gt_process_steps(process->process, true))
		return;
	gt_each(struct gt_thread, thread, process->process->threads)
		if (thread->role == GT_ROLE_APPLICATION)
			g_ptr_array_add(
				thread->daemon && !thread->entry ? process->also : process->next,
				gt_graph_thread(graph, process->process, thread, GT_ABSENT));
}
