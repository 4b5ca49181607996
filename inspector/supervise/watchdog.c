/*
 * Instrumented processes count their own steps. A process whose launcher has dropped our
 * environment variables does not, so it is watched from outside for the whole timeout.
 */
#include "inspector/supervise/watchdog.h"

#include "common/process/procfs.h"
#include "inspector/analyze/diagnosis.h"
#include "inspector/source/capture.h"
#include "inspector/source/job.h"

#define SHORTEST_WATCH_NS (2 * GT_SECOND)
enum {
	CHECKS_PER_TIMEOUT = 10
};

/* Returns the pids of the instrumented processes, of others with a runtime, and of the command. */
static GArray *pids_to_read(const struct gt_supervisor *supervisor, bool *has_uninstrumented)
{
	GArray *pids = gt_supervised_living(supervisor->supervised);
	g_autoptr(GArray) descendants = gt_supervisor_descendants();
	for (unsigned i = 0; i < descendants->len; i++) {
		int pid = (int)gt_number_at(descendants, i);
		struct gt_proc_stat stat;
		if (gt_numbers_have(pids, pid) || !gt_pid_has_runtime(pid))
			continue;
		gt_number_add(pids, pid);
		*has_uninstrumented |= gt_proc_stat(pid, pid, &stat) && !stat.forked;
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

/* Returns a snapshot of the stuck job, or NULL if a step finishes or the command exits in time. */
static struct gt_snapshot *await_timeout(struct gt_supervisor *supervisor, int64_t timeout_ns)
{
	g_autoptr(GArray) pids = NULL;
	bool has_uninstrumented = false;
	for (int i = 0; i < CHECKS_PER_TIMEOUT && !has_uninstrumented; i++) {
		if (!gt_supervisor_stays_quiet(supervisor, timeout_ns / CHECKS_PER_TIMEOUT))
			return NULL;
		g_clear_pointer(&pids, g_array_unref);
		pids = pids_to_read(supervisor, &has_uninstrumented);
	}
	struct gt_capture_options capture = { MAX(has_uninstrumented ? timeout_ns : 0,
						  SHORTEST_WATCH_NS),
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
