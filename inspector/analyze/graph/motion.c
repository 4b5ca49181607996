#include "inspector/analyze/graph/motion.h"

#include "common/base/text.h"
#include "inspector/model/python_waits.h"

/* A lower rate may be a poller that reads a status file, unless the thread is blocked on I/O. */
#define MOVING_FROM_BYTES_PER_MS 1000

bool gt_process_is_running(const struct gt_process *process)
{
	return process->state == GT_PROCESS_RUNNING;
}

bool gt_process_is_stopped(const struct gt_process *process)
{
	return process->state == GT_PROCESS_STOPPED || process->state == GT_PROCESS_TRACED;
}

/* A core has no timing, so its waits are judged by their structure alone. */
bool gt_process_is_core(const struct gt_process *process)
{
	return process->stacks->len && gt_process_has_source(process, "core");
}

bool gt_process_is_backtrace(const struct gt_process *process)
{
	return g_strcmp0(process->source, "backtrace") == 0;
}

bool gt_process_lacks_stacks(const struct gt_process *process)
{
	return process->source && gt_process_is_running(process) && !gt_process_is_core(process) &&
	       !gt_process_has_source(process, "attach");
}

bool gt_thread_is_computing(const struct gt_process *process, const struct gt_thread *thread)
{
	if (!gt_process_is_running(process) || thread->wait == GT_WAIT_SPIN ||
	    (thread->timeout_ns != GT_ABSENT && gt_thread_wakes_briefly(thread)))
		return false;
	if (process->watched_ns <= 0 || thread->cpu_ns == GT_ABSENT)
		return thread->wait == GT_WAIT_NONE;
	// A poller may be caught in the instant that it is awake.
	int64_t percent =
		thread->wait == GT_WAIT_NONE ? GT_RUNNING_FROM_PERCENT : GT_COMPUTING_FROM_PERCENT;
	return thread->cpu_ns >= process->watched_ns / 100 * percent;
}

static bool moves_bytes(const struct gt_process *process, const struct gt_thread *thread)
{
	bool waits_on_connection =
		thread->wait == GT_WAIT_SOCKET || thread->wait == GT_WAIT_NETWORK;
	bool waits_for_bytes = thread->wait == GT_WAIT_PIPE_READ ||
			       thread->wait == GT_WAIT_PIPE_WRITE || thread->wait == GT_WAIT_FILE;
	if (waits_on_connection || (waits_for_bytes && !gt_thread_has_short_timeout(thread)))
		return thread->moved_bytes > 0;
	return thread->moved_bytes / MOVING_FROM_BYTES_PER_MS >
	       MAX(process->watched_ns, 0) / GT_MILLISECOND;
}

bool gt_thread_waits_within(const struct gt_thread *thread)
{
	return thread->object != GT_OBJECT_NONE && thread->object != GT_OBJECT_BATCH &&
	       (thread->wait == GT_WAIT_CONDITION || thread->wait == GT_WAIT_PYTHON_LOCK);
}

bool gt_thread_is_monitor(const struct gt_thread *thread)
{
	return gt_thread_has_python_kind(thread, GT_FRAME_MONITOR) &&
	       !gt_thread_runs_user_code(thread);
}

bool gt_thread_is_housekeeping(const struct gt_thread *thread)
{
	gt_each(struct gt_python_frame, frame, thread->python)
		if (!gt_python_file_is_library(frame->file))
			return false;
	return thread->daemon && !thread->entry;
}

/* Without a stack, a short sleep looks like any other wait, so only a long wait counts as still. */
static enum gt_motion unseen_motion(const struct gt_process *process,
				    const struct gt_thread *thread)
{
	if (!gt_process_lacks_stacks(process))
		return GT_UNEXPLAINED;
	if (gt_thread_is_computing(process, thread))
		return GT_MOVING;
	return thread->blocked_ns >= GT_PARKED_FROM_NS ? GT_STILL : GT_UNSEEN;
}

/* Returns GT_STILL only if everything that could end the wait is in the wait graph. */
static enum gt_motion blocked_motion(const struct gt_thread *thread)
{
	bool has_owner = thread->owner != GT_ABSENT || thread->owner_gone;
	switch (thread->wait) {
	case GT_WAIT_SLEEP:
	case GT_WAIT_WORK:
	case GT_WAIT_SERVER:
	case GT_WAIT_PYTHON_LOCK:
		return GT_STILL;
	case GT_WAIT_CONDITION:
		return thread->object != GT_OBJECT_NONE || thread->stages->len || has_owner
			       ? GT_STILL
			       : GT_UNEXPLAINED;
	case GT_WAIT_MUTEX:
	case GT_WAIT_JOIN:
		return has_owner ? GT_STILL : GT_UNEXPLAINED;
	case GT_WAIT_CHILD:
		return thread->peers->len ? GT_STILL : GT_UNEXPLAINED;
	case GT_WAIT_PIPE_READ:
	case GT_WAIT_PIPE_WRITE:
		// Anyone may open a FIFO by its name.
		return thread->peers->len && !(thread->wait_name && *thread->wait_name == '/')
			       ? GT_STILL
			       : GT_OUTSIDE;
	case GT_WAIT_SOCKET:
	case GT_WAIT_FILE_LOCK:
		return thread->peers_known ? GT_STILL : GT_OUTSIDE;
	case GT_WAIT_EVENTS:
	case GT_WAIT_SEMAPHORE:
		return thread->peers_known ? GT_STILL : GT_UNEXPLAINED;
	case GT_WAIT_NETWORK:
	case GT_WAIT_FILE:
		return GT_OUTSIDE;
	default:
		return GT_UNEXPLAINED;
	}
}

static bool is_too_early(const struct gt_process *process, const struct gt_thread *thread)
{
	if (process->watched_ns > 0)
		return MAX(process->watched_ns, thread->blocked_ns) < GT_STILL_AFTER_NS / 2;
	return thread->timeout_ns == GT_ABSENT && thread->blocked_ns < GT_STILL_AFTER_NS &&
	       !gt_process_is_core(process) && !process->was_interrupted;
}

static bool has_woken(const struct gt_thread *thread)
{
	return thread->wakeups > 0 && !thread->woke_in_vain;
}

enum gt_motion gt_thread_motion(const struct gt_process *process, const struct gt_thread *thread)
{
	if (!gt_process_is_running(process))
		return GT_STILL;
	if (thread->wait == GT_WAIT_UNKNOWN)
		return unseen_motion(process, thread);
	if (gt_thread_is_computing(process, thread) || moves_bytes(process, thread) ||
	    thread->finished_wait)
		return GT_MOVING;
	if (thread->wait == GT_WAIT_GIL) // It wakes every few milliseconds, only to ask again.
		return thread->owner == GT_ABSENT ? GT_WAKING : GT_STILL;
	// A loader and its workers wake only to see that the other side is alive.
	if (thread->object == GT_OBJECT_BATCH ||
	    (process->loader_worker != GT_ABSENT && thread->tid == process->pid &&
	     thread->object == GT_OBJECT_EMPTY_QUEUE && !gt_thread_runs_user_code(thread)))
		return GT_STILL;
	if (thread->wait == GT_WAIT_LISTEN || thread->wait == GT_WAIT_TERMINAL ||
	    thread->object == GT_OBJECT_REQUEST || thread->object == GT_OBJECT_SIGNAL)
		return GT_BY_DESIGN;
	enum gt_motion blocked = blocked_motion(thread);
	if (blocked == GT_OUTSIDE || thread->wait == GT_WAIT_SPIN)
		return blocked;
	if (gt_thread_has_short_timeout(thread) ||
	    (thread->polls && thread->wait == GT_WAIT_CONDITION))
		return blocked == GT_STILL ? GT_SLEEPING : blocked;
	if (thread->wait == GT_WAIT_NONE || (has_woken(thread) && blocked == GT_STILL))
		return GT_WAKING;
	return is_too_early(process, thread) ? GT_TOO_EARLY : blocked;
}

bool gt_process_pool_is_computing(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->role == GT_ROLE_POOL && gt_thread_is_computing(process, thread))
			return true;
	return false;
}

static bool helper_is_computing(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->role == GT_ROLE_HELPER && !thread->python->len &&
		    gt_thread_is_computing(process, thread))
			return true;
	return false;
}

bool gt_vertex_is_computing(const struct gt_vertex *vertex)
{
	return vertex->kind == GT_VERTEX_THREAD &&
	       gt_thread_is_computing(vertex->process, vertex->thread);
}

/*
 * A kernel that has handed out its work, or a caller whose graph is being compiled, blocks while
 * other native threads work for it.
 */
static bool waits_for_native_threads(const struct gt_vertex *vertex)
{
	const struct gt_thread *thread = vertex->thread;
	if (thread->object != GT_OBJECT_NONE || vertex->next->len)
		return false;
	if (thread->wait == GT_WAIT_SPIN)
		return gt_thread_spins_for_team(thread);
	return thread->wait == GT_WAIT_CONDITION ||
	       (thread->wait == GT_WAIT_UNKNOWN &&
		(thread->entry || thread->role != GT_ROLE_APPLICATION));
}

static enum gt_motion wait_motion(const struct gt_vertex *vertex)
{
	const struct gt_thread *thread = vertex->thread;
	enum gt_motion motion = gt_thread_motion(vertex->process, thread);
	if (motion != GT_MOVING && waits_for_native_threads(vertex) &&
	    (gt_process_pool_is_computing(vertex->process) || helper_is_computing(vertex->process)))
		return GT_MOVING;
	// A thread that is handed calls to make counts the same between two of them as inside one.
	if (motion == GT_WAKING && thread->finished_call)
		return GT_MOVING;
	// A stage of a pipeline gets its data from its producers, however often it times out.
	bool is_stage = thread->object == GT_OBJECT_NONE && thread->wait == GT_WAIT_CONDITION;
	// One without producers waits for some other thread, such as an autotuner that will wake.
	if (motion == GT_STILL && is_stage && thread->stages->len && !vertex->next->len &&
	    gt_process_is_running(vertex->process) && !vertex->process->lost_threads)
		return GT_UNEXPLAINED;
	return motion == GT_SLEEPING && is_stage && vertex->next->len ? GT_STILL : motion;
}

/* Without a step id or a count of calls, a caller that woke may be in a later call by now. */
static bool may_have_returned(const struct gt_vertex *call)
{
	const struct gt_thread *thread = call->thread;
	gt_each(struct gt_vertex, next, call->next)
		if (next->kind == GT_VERTEX_STEP && next->step->id)
			return false;
	return has_woken(thread) && !thread->step && thread->call_ns == GT_ABSENT &&
	       (thread->timeout_ns == GT_ABSENT ||
		(call->process->cluster && !gt_thread_has_short_timeout(thread) &&
		 thread->wakeups > 1)) &&
	       thread->wait == GT_WAIT_CONDITION;
}

static enum gt_motion call_motion(const struct gt_vertex *call)
{
	const struct gt_thread *thread = call->thread;
	if (thread->finished_call)
		return GT_MOVING;
	if (!gt_process_is_running(call->process) || thread->wait == GT_WAIT_GIL)
		return GT_STILL;
	bool may_be_new = !call->process->was_interrupted &&
			  call->process->watched_ns < GT_STILL_AFTER_NS / 2 &&
			  MAX(thread->blocked_ns, thread->call_ns) < GT_STILL_AFTER_NS &&
			  (thread->call_ns != GT_ABSENT || !gt_process_is_core(call->process));
	if (may_be_new)
		return GT_TOO_EARLY;
	return may_have_returned(call) ? GT_WAKING : GT_STILL;
}

static enum gt_motion step_motion(const struct gt_vertex *step)
{
	if (step->step->moved || (!step->next->len && gt_process_pool_is_computing(step->process)))
		return GT_MOVING;
	return step->uncertain || !step->next->len ? GT_UNEXPLAINED : GT_STILL;
}

static bool is_being_exchanged(const struct gt_vertex *vertex)
{
	gt_each(struct gt_process, process, vertex->waiters)
		if (helper_is_computing(process))
			return true;
	return false;
}

static enum gt_motion node_motion(const struct gt_vertex *vertex)
{
	int64_t age_ns = vertex->node->age_ns;
	if (vertex->process->watched_ns <= 0 && age_ns != GT_ABSENT && age_ns < GT_STILL_AFTER_NS)
		return GT_TOO_EARLY;
	// Without a sequence, a peer that has already done its part looks like one that is missing.
	bool may_be_whole = !vertex->next->len ||
			    (vertex->node->instance == GT_ABSENT && vertex->node->tid != GT_ABSENT);
	if (gt_vertex_is_exchange(vertex) && may_be_whole && is_being_exchanged(vertex))
		return GT_MOVING;
	if (vertex->next->len)
		return GT_STILL;
	if (gt_vertex_is_exchange(vertex))
		return gt_vertex_has_later_exchange(vertex) ? GT_STILL : GT_UNEXPLAINED;
	if (gt_process_pool_is_computing(vertex->process))
		return GT_MOVING;
	// A node without edges waits for a callback, and we do not know who would make it.
	bool lacks_members = vertex->node->action == GT_ACTION_COLLECTIVE &&
			     vertex->joined < vertex->node->group_size;
	return lacks_members ? GT_STILL : GT_UNEXPLAINED;
}

/* An unread task, child or producer may be working. Any other unread peer counts as external. */
static enum gt_motion unread_motion(const struct gt_vertex *vertex)
{
	if (vertex->is_absent)
		return GT_STILL;
	const struct gt_thread *waiter = vertex->thread;
	return waiter && waiter->wait != GT_WAIT_CHILD && waiter->object == GT_OBJECT_NONE &&
			       waiter->wait != GT_WAIT_PIPE_READ
		       ? GT_OUTSIDE
		       : GT_UNREAD;
}

static enum gt_motion process_motion(const struct gt_vertex *vertex)
{
	const struct gt_process *process = vertex->process;
	if (process->state == GT_PROCESS_UNREADABLE)
		return GT_UNREAD;
	if (vertex->kind != GT_VERTEX_PROCESS || !gt_process_is_finishing_steps(process, true))
		return GT_STILL;
	// A rank goes through its program in order, so its other work comes before what is awaited.
	// The steps of any other task may have nothing to do with the wait.
	return process->cluster ? GT_MOVING : GT_BYSTANDER;
}

enum gt_motion gt_vertex_motion(const struct gt_vertex *vertex)
{
	switch (vertex->kind) {
	case GT_VERTEX_CALL:
		return call_motion(vertex);
	case GT_VERTEX_THREAD:
		return wait_motion(vertex);
	case GT_VERTEX_STEP:
		return step_motion(vertex);
	case GT_VERTEX_NODE:
		return node_motion(vertex);
	case GT_VERTEX_SUPPLY:
	case GT_VERTEX_SPACE:
		return vertex->resource->moved ? GT_MOVING : GT_STILL;
	case GT_VERTEX_PROCESS:
	case GT_VERTEX_ANY_THREAD:
		return process_motion(vertex);
	case GT_VERTEX_UNREAD:
		return unread_motion(vertex);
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

bool gt_process_is_finishing_steps(const struct gt_process *process, bool in_foreground)
{
	// Short steps fall between two samples, but pool workers wake only to run something.
	bool pool_worked = false, caller_seen = false, free_thread_ran = false;
	gt_each(struct gt_thread, thread, process->threads) {
		bool counts =
			!in_foreground || (thread->role == GT_ROLE_APPLICATION && !thread->daemon);
		if (counts && thread->finished_call)
			return true;
		caller_seen |= thread->finished_call;
		pool_worked |= thread->wait == GT_WAIT_WORK && has_woken(thread);
		free_thread_ran |= counts && !thread->entry && has_woken(thread) &&
				   thread->wait != GT_WAIT_JOIN &&
				   (thread->object == GT_OBJECT_NONE || thread->finished_wait);
	}
	return pool_worked && free_thread_ran && !caller_seen;
}
