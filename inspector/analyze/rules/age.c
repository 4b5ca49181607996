/*
 * How long a stall has lasted. A wait for a thread, a child or a task is normal while that still
 * works, so the wait's own age is only an upper bound: the stall began when the work stopped.
 */
#include "inspector/analyze/rules/age.h"

enum {
	MOST_WAITERS_ASKED = 4
};

static bool awaits_completion(const struct gt_vertex *vertex)
{
	const struct gt_thread *thread = vertex->thread;
	return vertex->kind == GT_VERTEX_THREAD &&
	       (thread->wait == GT_WAIT_JOIN || thread->wait == GT_WAIT_CHILD ||
		thread->object == GT_OBJECT_PROCESS || thread->object == GT_OBJECT_FUTURE ||
		thread->object == GT_OBJECT_POOL_RESULT || thread->object == GT_OBJECT_QUEUE_TASKS);
}

/* Returns GT_ABSENT if the thread has run, since the kernel then resets its time blocked. */
static int64_t recorded_age(const struct gt_vertex *vertex)
{
	const struct gt_thread *thread = vertex->thread;
	if (thread->waited_ns != GT_ABSENT)
		return thread->waited_ns;
	if (vertex->kind == GT_VERTEX_CALL && thread->call_ns != GT_ABSENT)
		return MAX(thread->call_ns, thread->blocked_ns);
	bool has_run = vertex->process->was_interrupted || thread->wakeups > 0 ||
		       thread->object == GT_OBJECT_BATCH || thread->wait == GT_WAIT_NONE ||
		       thread->wait == GT_WAIT_SPIN || gt_thread_has_short_timeout(thread);
	return has_run ? GT_ABSENT : thread->blocked_ns;
}

/* A thread that wakes without making progress is as old a waiter as what it waits for. */
static bool only_wakes(const struct gt_vertex *vertex)
{
	return vertex->thread->woke_in_vain || vertex->thread->object == GT_OBJECT_BATCH ||
	       vertex->thread->wait == GT_WAIT_GIL ||
	       (vertex->kind == GT_VERTEX_CALL && gt_thread_has_short_timeout(vertex->thread));
}

/* A rank that polls has no record of its own, but one that waits with it may have. */
static int64_t age_of_exchange(const struct gt_vertex *exchange)
{
	int64_t age_ns = exchange->node->age_ns;
	for (unsigned i = 0;
	     age_ns == GT_ABSENT && i < MIN(exchange->waiters->len, MOST_WAITERS_ASKED); i++) {
		const struct gt_process *waiter = exchange->waiters->pdata[i];
		struct gt_vertex call = { GT_VERTEX_CALL, waiter,
					  gt_process_thread(waiter, waiter->pid) };
		age_ns = call.thread && gt_process_step_of(waiter, call.thread)
				 ? recorded_age(&call)
				 : GT_ABSENT;
	}
	return age_ns;
}

/* A late rank that goes round a loop with a sleep in it may have been doing so for any time. */
static bool only_polls(const struct gt_thread *thread)
{
	return thread->waited_ns != GT_ABSENT && thread->wait == GT_WAIT_SLEEP && thread->polls;
}

/* Ranks rightly wait for one that still works, so their stall is no older than its own wait. */
static bool find_age_among_ranks(struct gt_stall *stall, const GPtrArray *path)
{
	int64_t own_ns = GT_ABSENT, late_ns = INT64_MAX;
	bool is_beyond = false;
	gt_each(struct gt_vertex, vertex, path) {
		bool is_thread = vertex->kind == GT_VERTEX_CALL || vertex->kind == GT_VERTEX_THREAD;
		int64_t recorded_ns = is_thread ? recorded_age(vertex) : GT_ABSENT;
		if (!is_beyond && gt_vertex_is_exchange(vertex) && own_ns == GT_ABSENT)
			own_ns = age_of_exchange(vertex);
		else if (!is_beyond)
			own_ns = MAX(own_ns, recorded_ns);
		else if (recorded_ns != GT_ABSENT && stall->motion != GT_MOVING &&
			 !only_polls(vertex->thread))
			late_ns = MIN(late_ns, recorded_ns);
		is_beyond |= gt_vertex_is_exchange(vertex);
	}
	if (!is_beyond)
		return false;
	// A rank that spins on its GPU has no record of its own, but the late rank may have one.
	int64_t age_ns = own_ns == GT_ABSENT ? late_ns : MIN(own_ns, late_ns);
	stall->is_age_known = age_ns != INT64_MAX;
	stall->age_ns = MAX(stall->is_age_known ? age_ns : 0, MAX(stall->process->watched_ns, 0));
	return true;
}

static void find_age_along(struct gt_stall *stall, const GPtrArray *path)
{
	int64_t age_ns = INT64_MAX;
	stall->is_age_known = false;
	gt_each(struct gt_vertex, vertex, path) {
		if (vertex->kind != GT_VERTEX_CALL && vertex->kind != GT_VERTEX_THREAD)
			continue;
		int64_t recorded_ns = recorded_age(vertex);
		stall->is_age_known = recorded_ns != GT_ABSENT;
		if (stall->is_age_known)
			age_ns = MIN(age_ns, recorded_ns);
		bool goes_on = stall->is_age_known ? awaits_completion(vertex) : only_wakes(vertex);
		if (!goes_on || stall->motion == GT_MOVING)
			break;
	}
	int64_t watched_ns = MAX(stall->process->watched_ns, 0);
	if (stall->is_age_known)
		stall->age_ns = MAX(age_ns, watched_ns);
	else if (stall->thread && !awaits_completion(stall->dependencies->root))
		stall->age_ns = MAX(watched_ns, stall->thread->blocked_ns);
	else
		stall->age_ns = watched_ns;
}

void gt_stall_find_age(struct gt_stall *stall)
{
	g_autoptr(GPtrArray) path = gt_dependencies_path(stall->dependencies, stall->cause);
	if (!find_age_among_ranks(stall, path))
		find_age_along(stall, path);
	gt_each(struct gt_vertex, vertex, path)
		if (vertex->thread && vertex->thread->began_unseen &&
		    vertex->thread->waited_ns <= stall->age_ns)
			stall->is_age_known = false;
}
