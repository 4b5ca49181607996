#include "inspector/analyze/motion.h"

#include "inspector/analyze/words.h"

/* Of one CPU. Polling costs less, and a thread that shares a crowded CPU gets more. */
enum {
	COMPUTING_FROM_PERCENT = 10
};

bool gt_process_runs(const struct gt_process *process)
{
	return process->state == GT_PROCESS_RUNNING;
}

bool gt_process_is_stopped(const struct gt_process *process)
{
	return process->state == GT_PROCESS_STOPPED || process->state == GT_PROCESS_TRACED;
}

/* A core holds no clock, so its waits are judged by their shape alone. Its source adds a gap. */
static bool is_whole_core(const struct gt_process *process)
{
	return process->stacks->len && gt_process_has_source(process, "core");
}

bool gt_process_lacks_stacks(const struct gt_process *process)
{
	return process->source && gt_process_runs(process) && !is_whole_core(process) &&
	       !gt_process_has_source(process, "attach");
}

bool gt_thread_computes(const struct gt_process *process, const struct gt_thread *thread)
{
	if (!gt_process_runs(process))
		return false;
	return thread->wait == GT_WAIT_NONE ||
	       (process->watched_ns > 0 &&
		thread->cpu_ns >= process->watched_ns / 100 * COMPUTING_FROM_PERCENT);
}

/* By something other than its own timeouts. A polling loop may block once more per turn. */
static bool was_woken(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->timeout_ns == GT_ABSENT)
		return thread->wakeups > 0;
	return thread->wait != GT_WAIT_SLEEP &&
	       thread->wakeups > 2 * (process->watched_ns / MAX(thread->timeout_ns, 1) + 1);
}

/* Such as a progress bar's monitor or a health check. */
static bool is_housekeeping(const struct gt_thread *thread)
{
	gt_each(struct gt_python_frame, frame, thread->python)
		if (!gt_is_library_frame(frame))
			return false;
	return thread->daemon && !thread->entry;
}

/* With no stack, a sleep that is about to end looks like any other wait, unless it is long. */
static enum gt_motion unseen_motion(const struct gt_process *process,
				    const struct gt_thread *thread)
{
	if (!gt_process_lacks_stacks(process))
		return GT_UNEXPLAINED;
	if (gt_thread_computes(process, thread))
		return GT_MOVING;
	return thread->blocked_ns >= GT_PARKED_FROM_NS ? GT_STILL : GT_UNSEEN;
}

enum gt_motion gt_thread_motion(const struct gt_process *process, const struct gt_thread *thread,
				int64_t age_ns)
{
	bool is_watched = process->watched_ns > 0, is_timed = thread->timeout_ns != GT_ABSENT;
	if (!gt_process_runs(process))
		return GT_STILL;
	if (thread->wait == GT_WAIT_UNKNOWN)
		return unseen_motion(process, thread);
	if (thread->wait == GT_WAIT_GIL) // it wakes every few milliseconds, only to ask again
		return thread->owner == GT_ABSENT ? GT_MOVING : GT_STILL;
	if (gt_thread_computes(process, thread) || was_woken(process, thread))
		return GT_MOVING;
	// A sleeper that has had two turns since the wait began is polling, not preparing.
	if (is_timed && thread->timeout_ns < GT_PARKED_FROM_NS &&
	    age_ns < 2 * MAX(thread->timeout_ns, 1) && !is_housekeeping(thread))
		return GT_SLEEPING;
	if (is_watched ? MAX(process->watched_ns, thread->blocked_ns) < GT_STILL_AFTER_NS / 2
		       : !is_timed && thread->blocked_ns < GT_STILL_AFTER_NS &&
				 !is_whole_core(process))
		return GT_TOO_EARLY;
	return thread->wait == GT_WAIT_NETWORK && age_ns < GT_PATIENCE_NS ? GT_OUTSIDE : GT_STILL;
}

bool gt_process_pool_computes(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->role == GT_ROLE_POOL && gt_thread_computes(process, thread))
			return true;
	return false;
}

static bool a_helper_computes(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->role == GT_ROLE_HELPER && gt_thread_computes(process, thread) &&
		    thread->cpu_ns != 0)
			return true;
	return false;
}

/* A kernel that has shared out its work, or a caller whose graph is being compiled, just waits. */
static enum gt_motion wait_motion(const struct gt_vertex *vertex, int64_t age_ns)
{
	const struct gt_thread *thread = vertex->thread;
	enum gt_motion motion = gt_thread_motion(vertex->process, thread, age_ns);
	bool in_runtime = (thread->wait == GT_WAIT_CONDITION || thread->wait == GT_WAIT_UNKNOWN) &&
			  (thread->entry || thread->role != GT_ROLE_APPLICATION);
	if (motion != GT_MOVING && in_runtime && !vertex->next->len &&
	    (gt_process_pool_computes(vertex->process) || a_helper_computes(vertex->process)))
		return GT_MOVING;
	// A wait with an owner ends through that owner, however often it times out.
	return motion == GT_SLEEPING && vertex->next->len ? GT_STILL : motion;
}

static enum gt_motion call_motion(const struct gt_vertex *call)
{
	const struct gt_thread *thread = call->thread;
	if (thread->finished_call)
		return GT_MOVING;
	bool may_be_new = call->process->watched_ns < GT_STILL_AFTER_NS / 2 &&
			  MAX(thread->blocked_ns, thread->call_ns) < GT_STILL_AFTER_NS &&
			  (thread->call_ns != GT_ABSENT || !is_whole_core(call->process));
	return may_be_new && gt_process_runs(call->process) && thread->wait != GT_WAIT_GIL
		       ? GT_TOO_EARLY
		       : GT_STILL;
}

static enum gt_motion step_motion(const struct gt_vertex *step)
{
	if (step->step->moved || (!step->next->len && gt_process_pool_computes(step->process)))
		return GT_MOVING;
	return step->uncertain || !step->next->len ? GT_UNEXPLAINED : GT_STILL;
}

static enum gt_motion node_motion(const struct gt_vertex *vertex)
{
	int64_t age_ns = vertex->node->age_ns;
	if (vertex->process->watched_ns <= 0 && age_ns != GT_ABSENT && age_ns < GT_STILL_AFTER_NS)
		return GT_TOO_EARLY;
	if (vertex->next->len)
		return GT_STILL;
	if (gt_process_pool_computes(vertex->process))
		return GT_MOVING;
	// These only ever wait for something else in the snapshot, which was not found.
	enum gt_action action = vertex->node->action;
	if (action == GT_ACTION_COLLECTIVE)
		return vertex->joined < vertex->node->group_size ? GT_STILL : GT_UNEXPLAINED;
	return action == GT_ACTION_RECEIVE || action == GT_ACTION_CALL ||
			       action == GT_ACTION_ITERATE
		       ? GT_UNEXPLAINED
		       : GT_STILL;
}

enum gt_motion gt_vertex_motion(const struct gt_vertex *vertex, int64_t age_ns)
{
	switch (vertex->kind) {
	case GT_VERTEX_CALL:
		return call_motion(vertex);
	case GT_VERTEX_THREAD:
		return wait_motion(vertex, age_ns);
	case GT_VERTEX_STEP:
		return step_motion(vertex);
	case GT_VERTEX_NODE:
		return node_motion(vertex);
	case GT_VERTEX_SUPPLY:
	case GT_VERTEX_SPACE:
		return vertex->resource->moved ? GT_MOVING : GT_STILL;
	case GT_VERTEX_PROCESS:
		if (gt_process_steps(vertex->process, true) && age_ns < GT_PATIENCE_NS)
			return GT_BYSTANDER; // none of its steps has ended the wait so far
		return vertex->process->state == GT_PROCESS_UNREADABLE ? GT_OUTSIDE : GT_STILL;
	case GT_VERTEX_UNREAD:
		return vertex->is_absent ? GT_STILL : GT_OUTSIDE;
	default:
		return GT_STILL;
	}
}

bool gt_process_has_call(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->role == GT_ROLE_APPLICATION && thread->entry && !thread->finished_call)
			return true;
	return false;
}

bool gt_process_steps(const struct gt_process *process, bool in_foreground)
{
	// Short steps slip between two looks, but pool workers wake only to run something.
	bool pool_worked = false, caller_seen = false, free_thread_ran = false;
	gt_each(struct gt_thread, thread, process->threads) {
		bool counts =
			!in_foreground || (thread->role == GT_ROLE_APPLICATION && !thread->daemon);
		if (counts && thread->finished_call)
			return true;
		caller_seen |= thread->finished_call;
		pool_worked |= thread->wait == GT_WAIT_WORK && thread->wakeups > 0;
		free_thread_ran |= counts && !thread->entry && thread->wakeups > 0 &&
				   thread->wait != GT_WAIT_JOIN;
	}
	return pool_worked && free_thread_ran && !caller_seen;
}

unsigned gt_process_pool_size(const struct gt_process *process, uint64_t pool_or_any)
{
	unsigned count = 0;
	gt_each(struct gt_thread, thread, process->threads)
		count += thread->role == GT_ROLE_POOL &&
			 (!pool_or_any || thread->pool_id == pool_or_any);
	return count;
}
