/*
 * A watch counts how often each thread wakes. For a thread that has long been blocked, the kernel
 * has that count already: it is zero.
 */
#include "inspector/analyze/at_rest.h"

#include "inspector/analyze/diagnosis.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/model/python_waits.h"

/* The timers of libraries wake all the time, and matter only if a wait leads to them. */
static bool may_do_work(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->entry || thread->role == GT_ROLE_POOL || thread->role == GT_ROLE_FEEDER ||
	    thread->wait == GT_WAIT_NONE)
		return true;
	return thread->role == GT_ROLE_APPLICATION && !gt_thread_is_monitor(thread) &&
	       (!process->python || gt_thread_runs_user_code(thread));
}

/*
 * Threads are read one after another, so their times at rest must overlap by a watch. Where a
 * debugger has erased that record, they must have stayed blocked together for the whole look.
 */
static bool is_at_rest(const struct gt_process *process, const struct gt_thread *thread,
		       int64_t look_ns)
{
	return thread->blocked_ns >= look_ns + (process->was_interrupted ? 0 : GT_STILL_AFTER_NS);
}

static bool is_process_at_rest(const struct gt_process *process, int64_t look_ns)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (may_do_work(process, thread) && !is_at_rest(process, thread, look_ns))
			return false;
	return true;
}

static bool is_stall_at_rest(const struct gt_stall *stall, int64_t look_ns, GHashTable *processes)
{
	gt_each(struct gt_vertex, vertex, stall->dependencies->vertices) {
		if (vertex->thread && !is_at_rest(vertex->process, vertex->thread, look_ns))
			return false;
		g_hash_table_add(processes, (void *)vertex->process);
	}
	return true;
}

bool gt_snapshot_proves_hang(const struct gt_snapshot *snapshot, int64_t look_ns,
			     int64_t patience_ns)
{
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, patience_ns);
	g_autoptr(GHashTable) awaited = g_hash_table_new(NULL, NULL);
	if (diagnosis->verdict != GT_VERDICT_HUNG)
		return false;
	// A step that has only just begun to wait would be missing from the report.
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (stall->needs_runtime && stall->motion == GT_TOO_EARLY)
			return false;
	gt_each(struct gt_stall, stall, diagnosis->stalls)
		if (!is_stall_at_rest(stall, look_ns, awaited))
			return false;
	gt_each(struct gt_process, process, snapshot->processes)
		if ((g_hash_table_contains(awaited, process) ||
		     !gt_process_is_beside_job(diagnosis->roles, process)) &&
		    !is_process_at_rest(process, look_ns))
			return false;
	return true;
}
