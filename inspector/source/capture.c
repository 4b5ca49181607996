#include "inspector/source/capture.h"

#include <inttypes.h>

#include "common/limits.h"
#include "inspector/source/job.h"
#include "inspector/source/live.h"
#include "inspector/source/watch.h"

/* A thread that was stopped needs a moment to block again, which must not count as progress. */
enum {
	SETTLE_US = 20000
};
enum {
	MOST_GLANCES = 12
};
#define FIRST_INTERVAL_NS (2 * GT_SECOND)

/* A process that is named must be read; one that turned up on the way may be a gap. */
static bool look_at(struct gt_snapshot *snapshot, int64_t pid, bool is_named,
		    const struct gt_capture_options *options, struct gt_holders *holders,
		    GError **error)
{
	g_autoptr(GError) failure = NULL;
	if (gt_snapshot_process(snapshot, NULL, pid))
		return true;
	struct gt_process *process = gt_live_look(snapshot, (int)pid, options, holders, &failure);
	if (process) {
		gt_job_locate_members(process, holders);
		return true;
	}
	if (is_named && !options->skip_unreadable) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	process = gt_attach_identity(snapshot, (int)pid, NULL);
	if (process && failure->code == GT_ERROR_GONE) {
		process->state = GT_PROCESS_EXITED;
	} else if (process) {
		g_autofree char *what = g_strdup_printf("process %" PRId64, pid);
		process->state = GT_PROCESS_UNREADABLE;
		gt_process_add_blind_spot(process, what, failure->message,
					  "remove that cause and look again");
	}
	return true;
}

static struct gt_snapshot *look(const GArray *pids, const struct gt_capture_options *options,
				GError **error)
{
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	g_autoptr(gt_holders) holders = gt_holders_new();
	for (unsigned i = 0; i < pids->len; i++)
		if (!look_at(snapshot, gt_number_at(pids, i), true, options, holders, error))
			return NULL;
	if (!options->follow)
		return g_steal_pointer(&snapshot);
	gt_each(struct gt_process, process, snapshot->processes) {
		g_autoptr(GArray) related = gt_job_related(process);
		for (unsigned i = 0; i < related->len; i++)
			if (snapshot->processes->len < pids->len + GT_MAX_PROCESSES)
				look_at(snapshot, gt_number_at(related, i), false, options, holders,
					NULL);
	}
	return g_steal_pointer(&snapshot);
}

static struct gt_process *same_process_in(const struct gt_snapshot *snapshot,
					  const struct gt_process *earlier)
{
	struct gt_process *later = gt_snapshot_process(snapshot, NULL, earlier->pid);
	return later && later->start_ticks == earlier->start_ticks ? later : NULL;
}

static void compare(const struct gt_snapshot *first, const GPtrArray *watches,
		    struct gt_snapshot *last)
{
	for (unsigned i = 0; i < watches->len; i++) {
		const struct gt_process *earlier = first->processes->pdata[i];
		struct gt_process *later = same_process_in(last, earlier);
		if (later)
			gt_watch_compare(watches->pdata[i], earlier, later);
	}
}

static void resume(const struct gt_snapshot *first, const GPtrArray *watches,
		   const struct gt_snapshot *last)
{
	g_usleep(SETTLE_US);
	for (unsigned i = 0; i < watches->len; i++) {
		const struct gt_process *seen = same_process_in(last, first->processes->pdata[i]);
		if (seen)
			gt_watch_resume(watches->pdata[i], seen);
	}
}

static bool glance_at(const struct gt_process *earlier, struct gt_process *later,
		      const struct gt_capture_options *options, struct gt_holders *holders)
{
	g_autoptr(gt_snapshot) glance = gt_snapshot_new();
	gt_attach(glance, (int)later->pid, GT_DEPTH_THREADS, options->spare_threads, holders, NULL);
	const struct gt_process *seen = same_process_in(glance, later);
	if (seen)
		gt_watch_add_glance(earlier, later, seen);
	return seen != NULL;
}

/* Two looks can catch a loop of short calls at the same place. More catch it between two calls. */
static void settle_doubts(const struct gt_snapshot *first, struct gt_snapshot *last,
			  const struct gt_capture_options *options)
{
	g_autoptr(gt_holders) holders = gt_holders_new();
	gt_each(struct gt_process, earlier, first->processes) {
		struct gt_process *later = same_process_in(last, earlier);
		if (!later || !gt_process_has_source(later, "attach"))
			continue;
		for (int i = 0; i < MOST_GLANCES && gt_watch_has_doubt(earlier, later); i++)
			if (!glance_at(earlier, later, options, holders))
				break;
	}
}

static bool every_call_finished(const struct gt_snapshot *snapshot)
{
	bool any = false;
	gt_each(struct gt_process, process, snapshot->processes)
		gt_each(struct gt_thread, thread, process->threads) {
			if (thread->entry && !thread->finished_call &&
			    thread->role == GT_ROLE_APPLICATION)
				return false;
			any |= thread->finished_call;
		}
	return any;
}

/* Looks again at doubling intervals, so that a long watch ends early on a healthy job. */
static struct gt_snapshot *watch(const struct gt_snapshot *first, const GArray *pids,
				 const struct gt_capture_options *options, GError **error)
{
	g_usleep(SETTLE_US);
	g_autoptr(GPtrArray) watches =
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_watch_free);
	gt_each(struct gt_process, process, first->processes)
		g_ptr_array_add(watches, gt_watch_begin((int)process->pid));
	int64_t start = gt_now_ns();

	for (int64_t due = MIN(FIRST_INTERVAL_NS, options->watch_ns);;
	     due = MIN(2 * due, options->watch_ns)) {
		g_usleep((gulong)MAX(start + due - gt_now_ns(), 0) / 1000);
		gt_each(struct gt_watch, each, watches)
			gt_watch_end(each);
		g_autoptr(gt_snapshot) last = look(pids, options, error);
		if (last)
			compare(first, watches, last);
		if (!last || due == options->watch_ns || every_call_finished(last))
			return g_steal_pointer(&last);
		resume(first, watches, last);
	}
}

bool gt_capture(struct gt_snapshot *snapshot, const GArray *pids,
		const struct gt_capture_options *options, GError **error)
{
	g_autoptr(gt_snapshot) first = look(pids, options, error);
	if (!first)
		return false;
	g_autoptr(gt_snapshot) last =
		options->watch_ns ? watch(first, pids, options, error) : g_steal_pointer(&first);
	if (!last)
		return false;
	if (options->watch_ns)
		settle_doubts(first, last, options);
	gt_snapshot_move(snapshot, last);
	return true;
}
