/*
 * Instrumented processes count their own steps. One whose launcher has dropped the environment
 * does not, and is watched from outside for the whole timeout instead.
 */
#include "ui/graphtop/watchdog.h"

#include "common/process/procfs.h"
#include "inspector/analyze/diagnosis.h"
#include "inspector/source/capture.h"
#include "inspector/source/job.h"

#define SHORTEST_WATCH_NS (2 * GT_SECOND)
enum {
	CHECKS_PER_TIMEOUT = 10
};

/* The instrumented processes, those that have only loaded a runtime, and the command. */
static GArray *pids_to_read(const struct gt_supervisor *supervisor, bool *has_strays)
{
	GArray *pids = gt_supervised_living(supervisor->wards);
	g_autoptr(GArray) descendants = gt_supervisor_descendants();
	for (unsigned i = 0; i < descendants->len; i++) {
		int pid = (int)gt_number_at(descendants, i);
		struct gt_proc_stat stat;
		if (gt_numbers_have(pids, pid) || !gt_job_has_runtime(pid))
			continue;
		gt_number_add(pids, pid);
		*has_strays |= gt_proc_stat(pid, pid, &stat) && !stat.forked;
	}
	gt_number_add(pids, supervisor->child);
	return pids;
}

static bool pause_until(int64_t until_ns, void *supervisor)
{
	return gt_supervisor_stays_quiet(supervisor, until_ns - gt_now_ns());
}

static bool shows_progress(const struct gt_snapshot *snapshot, int64_t timeout_ns)
{
	gt_each(struct gt_process, process, snapshot->processes)
		if (gt_process_is_finishing_steps(process, true))
			return true;
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, timeout_ns);
	return diagnosis->verdict == GT_VERDICT_HEALTHY;
}

/* NULL if a step finishes or the command exits before the timeout. */
static struct gt_snapshot *await_timeout(struct gt_supervisor *supervisor, int64_t timeout_ns)
{
	g_autoptr(GArray) pids = NULL;
	bool has_strays = false;
	for (int i = 0; i < CHECKS_PER_TIMEOUT && !has_strays; i++) {
		if (!gt_supervisor_stays_quiet(supervisor, timeout_ns / CHECKS_PER_TIMEOUT))
			return NULL;
		g_clear_pointer(&pids, g_array_unref);
		pids = pids_to_read(supervisor, &has_strays);
	}
	struct gt_capture_options capture = { MAX(has_strays ? timeout_ns : 0, SHORTEST_WATCH_NS),
					      GT_DEPTH_RUNTIME,
					      .follow = true,
					      .skip_unreadable = true,
					      .pause = pause_until,
					      .pause_data = supervisor };
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	bool is_stuck = gt_capture(snapshot, pids, &capture, NULL) &&
			!shows_progress(snapshot, timeout_ns) &&
			gt_supervisor_stays_quiet(supervisor, 0);
	return is_stuck ? g_steal_pointer(&snapshot) : NULL;
}

struct gt_snapshot *gt_watchdog_wait(struct gt_supervisor *supervisor, int64_t timeout_ns)
{
	struct gt_snapshot *snapshot = NULL;
	while (!snapshot && !supervisor->has_exited)
		if (timeout_ns)
			snapshot = await_timeout(supervisor, timeout_ns);
		else
			gt_supervisor_stays_quiet(supervisor, INT64_MAX);
	return snapshot;
}
