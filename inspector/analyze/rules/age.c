/*
 * How long a stall has lasted. A wait for a thread, a child or a task is normal while that still
 * works, so the wait's own age is only an upper bound: the stall began when the work stopped.
 */
#include "inspector/analyze/rules/age.h"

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
	if (vertex->kind == GT_VERTEX_CALL && thread->call_ns != GT_ABSENT)
		return MAX(thread->call_ns, thread->blocked_ns);
	bool has_run = thread->wakeups > 0 || thread->wait == GT_WAIT_NONE ||
		       thread->wait == GT_WAIT_SPIN || gt_thread_has_short_timeout(thread);
	return has_run ? GT_ABSENT : thread->blocked_ns;
}

/* A thread that wakes without making progress is as old a waiter as what it waits for. */
static bool only_wakes(const struct gt_vertex *vertex)
{
	return vertex->thread->woke_in_vain || vertex->thread->wait == GT_WAIT_GIL ||
	       (vertex->kind == GT_VERTEX_CALL && gt_thread_has_short_timeout(vertex->thread));
}

void gt_stall_find_age(struct gt_stall *stall)
{
	g_autoptr(GPtrArray) path = gt_dependencies_path(stall->dependencies, stall->cause);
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
