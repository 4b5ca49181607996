/* Edges of what a thread waits for itself: locks, Python's objects, descriptors and children. */
#include "common/base/text.h"
#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/graph/roles.h"
#include "inspector/model/python_waits.h"

static bool is_inside(const struct gt_thread *thread, uint64_t stage_address)
{
	gt_each(struct gt_stage, stage, thread->stages)
		if (stage->address == stage_address)
			return true;
	return false;
}

/* A stage that prefetches does so on threads of its own, or by starting functions on a pool. */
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

static void link_any_thread(struct gt_graph *graph, struct gt_vertex *wait,
			    const struct gt_process *process)
{
	gt_vertex_link(wait->possible,
		       gt_graph_vertex(graph, (struct gt_vertex){ .kind = GT_VERTEX_ANY_THREAD,
								  .process = process }));
}

static void link_users(struct gt_graph *graph, struct gt_vertex *wait)
{
	const struct gt_thread *waiter = wait->thread;
	// A thread that refers to a lock does not necessarily hold it.
	GPtrArray *edges = waiter->object == GT_OBJECT_LOCK ? wait->possible : wait->next;
	for (unsigned i = 0; i < waiter->users->len; i++) {
		const struct gt_thread *user =
			gt_process_thread(wait->process, gt_number_at(waiter->users, i));
		if (user && !gt_thread_is_monitor(user))
			g_ptr_array_add(edges,
					gt_graph_thread(graph, wait->process, user, GT_ABSENT));
	}
	if (!waiter->only_users)
		link_any_thread(graph, wait, wait->process);
}

static const struct gt_process *peer_at(const struct gt_graph *graph, const struct gt_vertex *wait,
					unsigned index)
{
	return gt_snapshot_process(graph->snapshot, wait->process,
				   gt_number_at(wait->thread->peers, index));
}

static bool link_semaphore_holder(struct gt_graph *graph, struct gt_vertex *wait)
{
	for (unsigned i = 0; wait->thread->semaphore != GT_ABSENT && i < wait->thread->peers->len;
	     i++) {
		const struct gt_process *peer = peer_at(graph, wait, i);
		if (!peer)
			continue;
		gt_each(struct gt_thread, thread, peer->threads)
			if (gt_numbers_have(thread->held_semaphores, wait->thread->semaphore)) {
				g_ptr_array_add(wait->next,
						gt_graph_thread(graph, peer, thread, GT_ABSENT));
				return true;
			}
	}
	return false;
}

/*
 * Whether activity in @p peer is no proof of progress for @p waiter. That is so if the peer serves
 * many clients, or merely shares a lock.
 */
static bool is_only_possible(const struct gt_thread *waiter, const struct gt_process *peer)
{
	if (waiter->wait == GT_WAIT_SEMAPHORE)
		return waiter->object == GT_OBJECT_LOCK;
	return peer && peer->outside_job && waiter->wait == GT_WAIT_SOCKET &&
	       !gt_process_is_stopped(peer);
}

static void link_peers(struct gt_graph *graph, struct gt_vertex *wait)
{
	for (unsigned i = 0; i < wait->thread->peers->len; i++) {
		const struct gt_process *peer = peer_at(graph, wait, i);
		struct gt_vertex read = { .kind = GT_VERTEX_PROCESS, .process = peer };
		struct gt_vertex unread = { .kind = GT_VERTEX_UNREAD,
					    .process = wait->process,
					    .thread = wait->thread,
					    .pid = gt_number_at(wait->thread->peers, i) };
		if (peer != wait->process)
			gt_vertex_link(is_only_possible(wait->thread, peer) ? wait->possible
									    : wait->next,
				       gt_graph_vertex(graph, peer ? read : unread));
		// A child ends with its main thread, but any thread may use a descriptor.
		if (peer && wait->thread->wait != GT_WAIT_CHILD)
			link_any_thread(graph, wait, peer);
	}
}

void gt_expand_thread(struct gt_graph *graph, struct gt_vertex *wait)
{
	const struct gt_thread *thread = wait->thread;
	const struct gt_thread *owner = gt_process_thread(wait->process, thread->owner);
	if (owner)
		g_ptr_array_add(wait->next,
				gt_graph_thread(graph, wait->process, owner, GT_ABSENT));
	else if (gt_thread_waits_within(thread) && !thread->owner_gone &&
		 thread->object != GT_OBJECT_UNSHARED_EVENT)
		link_users(graph, wait);
	else if (thread->object == GT_OBJECT_NONE && thread->wait == GT_WAIT_CONDITION &&
		 thread->stages->len)
		link_producers(graph, wait);
	else if (!link_semaphore_holder(graph, wait))
		link_peers(graph, wait);
}

/* A native thread that computes or listens may be about to call back into Python. */
static bool may_call_python(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->role == GT_ROLE_POOL || !gt_process_is_running(process))
		return false;
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	if (stack && stack->kinds & GT_FRAME_NO_PYTHON)
		return false;
	return thread->wait != GT_WAIT_CONDITION || gt_thread_is_computing(process, thread);
}

void gt_expand_any_thread(struct gt_graph *graph, struct gt_vertex *any)
{
	const struct gt_process *process = any->process;
	gt_each(struct gt_thread, thread, process->threads) {
		bool is_scripted = thread->python->len || thread->role == GT_ROLE_APPLICATION;
		if (is_scripted ? !gt_thread_is_monitor(thread) : may_call_python(process, thread))
			g_ptr_array_add(any->possible,
					gt_graph_thread(graph, process, thread, GT_ABSENT));
	}
}

void gt_expand_process(struct gt_graph *graph, struct gt_vertex *vertex)
{
	const struct gt_process *process = vertex->process;
	if (!gt_process_is_running(process) || gt_process_is_finishing_steps(process, true))
		return;
	// A server does its work on daemon threads.
	const struct gt_thread *main_thread = gt_process_thread(process, process->pid);
	bool is_server = main_thread && main_thread->wait == GT_WAIT_LISTEN;
	gt_each(struct gt_thread, thread, process->threads) {
		if (thread->role != GT_ROLE_APPLICATION || gt_thread_is_monitor(thread))
			continue;
		bool is_aside = thread->daemon && !thread->entry && !is_server;
		if (!is_aside || !gt_thread_is_housekeeping(thread))
			g_ptr_array_add(is_aside ? vertex->possible : vertex->next,
					gt_graph_thread(graph, process, thread, GT_ABSENT));
	}
}
