#include "inspector/source/capture.h"

#include "inspector/source/follow.h"
#include "inspector/source/forward_passes.h"
#include "inspector/source/progress.h"
#include "inspector/source/wakeups.h"
#include "inspector/source/watch.h"

/* A thread that was stopped needs a moment to block again, which must not count as progress. */
enum {
	SETTLE_US = 20000
};
enum {
	MOST_EXTRA_LOOKS = 12,
	MOST_RETAKES = 4,
	SAMPLES_SHARE = 20, /**< Samples between looks may take one part in so many of a core. */
};
#define FIRST_INTERVAL_NS (2 * GT_SECOND)

static struct gt_process *same_process_in(const struct gt_snapshot *snapshot,
					  const struct gt_process *earlier)
{
	return gt_snapshot_same_process(snapshot, earlier->pid, earlier->start_ticks);
}

static void count(const struct gt_snapshot *first, const GPtrArray *watches,
		  struct gt_snapshot *last)
{
	for (unsigned i = 0; i < watches->len; i++) {
		const struct gt_process *earlier = first->processes->pdata[i];
		struct gt_process *later = same_process_in(last, earlier);
		if (later)
			gt_watch_count(watches->pdata[i], earlier, later);
	}
}

/* On ARM a look may have to stop a blocked thread, which resets the kernel's record of its age. */
static void discount_own_stops(const struct gt_process *earlier, struct gt_process *later)
{
	gt_each(struct gt_thread, thread, later->threads) {
		const struct gt_thread *then = gt_process_thread(earlier, thread->tid);
		if (then && then->was_stopped && then->blocked_ns != GT_ABSENT &&
		    (thread->woke_in_vain || thread->wakeups == 0))
			thread->blocked_ns =
				MAX(thread->blocked_ns, then->blocked_ns + later->watched_ns);
	}
}

static void compare(const struct gt_snapshot *first, const GPtrArray *watches,
		    struct gt_snapshot *last)
{
	count(first, watches, last);
	gt_each(struct gt_process, earlier, first->processes) {
		struct gt_process *later = same_process_in(last, earlier);
		if (later) {
			gt_wakeups_find_pollers(later);
			gt_progress_compare(earlier, later);
		}
	}
	// The threads that never woke must also have stayed blocked while the others were checked.
	if (gt_wakeups_find_vain(last))
		count(first, watches, last);
	gt_each(struct gt_process, earlier, first->processes)
		if (same_process_in(last, earlier))
			discount_own_stops(earlier, same_process_in(last, earlier));
}

/* Returns whether the look at any process of @p last has been replaced by a newer one. */
static bool retake(const struct gt_snapshot *first, struct gt_snapshot *last,
		   const struct gt_capture_options *options)
{
	g_autoptr(GPtrArray) caught = g_ptr_array_new();
	gt_each(struct gt_process, earlier, first->processes) {
		struct gt_process *later = same_process_in(last, earlier);
		// What was readable at first may only have been met in the middle of a change.
		if (later && gt_process_has_source(later, "attach") &&
		    ((later->incomplete && !earlier->incomplete) ||
		     gt_wakeups_is_caught_awake(earlier, later)))
			g_ptr_array_add(caught, later);
	}
	if (!caught->len)
		return false;
	g_usleep(SETTLE_US);
	return gt_follow_again(last, caught, options);
}

static void compare_at_rest(const struct gt_snapshot *first, const GPtrArray *watches,
			    struct gt_snapshot *last, const struct gt_capture_options *options)
{
	compare(first, watches, last);
	for (int i = 0; i < MOST_RETAKES && retake(first, last, options); i++)
		compare(first, watches, last);
}

static bool look_again(const struct gt_process *earlier, struct gt_process *later,
		       const struct gt_capture_options *options, struct gt_proc_index *index)
{
	g_autoptr(gt_snapshot) extra = gt_snapshot_new();
	gt_attach(extra, (int)later->pid, GT_DEPTH_THREADS, options->spare_threads, index, NULL);
	const struct gt_process *seen = same_process_in(extra, later);
	if (seen)
		gt_progress_add_look(earlier, later, seen);
	return seen != NULL;
}

/* Two looks can catch a loop of short calls at the same place, so take more to see it move. */
static void settle_doubts(const struct gt_snapshot *first, struct gt_snapshot *last,
			  const struct gt_capture_options *options)
{
	g_autoptr(gt_proc_index) index = gt_proc_index_new();
	gt_each(struct gt_process, earlier, first->processes) {
		struct gt_process *later = same_process_in(last, earlier);
		if (!later || !gt_process_has_source(later, "attach"))
			continue;
		for (int i = 0; i < MOST_EXTRA_LOOKS && gt_progress_has_doubt(earlier, later); i++)
			if (!look_again(earlier, later, options, index))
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
			any |= thread->finished_call ||
			       (thread->finished_wait && thread->tid == process->pid);
		}
	return any;
}

static bool pause_until(int64_t ns, const struct gt_capture_options *options, GError **error)
{
	if (options->pause)
		return options->pause(ns, options->pause_data) ||
		       gt_fail(error, GT_ERROR_IO, "the watch was called off");
	g_usleep((gulong)MAX(ns - gt_now_ns(), 0) / 1000);
	return true;
}

static bool sample_until(int64_t ns, struct gt_forward_passes *passes,
			 const struct gt_capture_options *options, GError **error)
{
	for (int64_t before = gt_now_ns(); before < ns && gt_forward_passes_sample(passes);
	     before = gt_now_ns()) {
		int64_t now = gt_now_ns(),
			rest = MAX(GT_MILLISECOND, (now - before) * SAMPLES_SHARE);
		if (!pause_until(MIN(now + rest, ns), options, error))
			return false;
	}
	return pause_until(ns, options, error);
}

GPtrArray *gt_capture_begin(const struct gt_snapshot *first)
{
	g_usleep(SETTLE_US);
	GPtrArray *watches = g_ptr_array_new_with_free_func((GDestroyNotify)gt_watch_free);
	gt_each(struct gt_process, process, first->processes)
		g_ptr_array_add(watches, gt_watch_begin((int)process->pid));
	return watches;
}

void gt_capture_compare(const struct gt_snapshot *first, const GPtrArray *watches,
			struct gt_snapshot *last, const struct gt_capture_options *options)
{
	compare_at_rest(first, watches, last, options);
	settle_doubts(first, last, options);
}

/* Looks again at doubling intervals, so that a long watch ends early on a healthy job. */
static struct gt_snapshot *watch(const struct gt_snapshot *first, const GArray *pids,
				 const struct gt_capture_options *options, GError **error)
{
	g_autoptr(GPtrArray) watches = gt_capture_begin(first);
	g_autoptr(gt_forward_passes) passes = gt_forward_passes_new();
	gt_forward_passes_follow(passes, first);
	int64_t start = gt_now_ns();

	for (int64_t due = MIN(FIRST_INTERVAL_NS, options->watch_ns);;
	     due = MIN(2 * due, options->watch_ns)) {
		if (!sample_until(start + due, passes, options, error))
			return NULL;
		g_autoptr(gt_snapshot) last = gt_follow(pids, options, error);
		if (!last)
			return NULL;
		compare_at_rest(first, watches, last, options);
		gt_forward_passes_mark(passes, last);
		if (due == options->watch_ns || every_call_finished(last))
			return g_steal_pointer(&last);
		gt_forward_passes_follow(passes, last);
	}
}

static bool first_look_suffices(struct gt_snapshot *first, int64_t look_ns,
				const struct gt_capture_options *options)
{
	if (!options->suffices)
		return false;
	gt_each(struct gt_process, process, first->processes)
		gt_wakeups_find_interruption(process, FIRST_INTERVAL_NS + look_ns);
	bool suffices = options->suffices(first, look_ns, options->suffices_data);
	gt_each(struct gt_process, process, first->processes)
		process->was_interrupted &= suffices;
	return suffices;
}

bool gt_capture(struct gt_snapshot *snapshot, const GArray *pids,
		const struct gt_capture_options *options, GError **error)
{
	int64_t start = gt_now_ns();
	g_autoptr(gt_snapshot) first = gt_follow(pids, options, error);
	if (!first)
		return false;
	bool needs_watch =
		options->watch_ns && !first_look_suffices(first, gt_now_ns() - start, options);
	g_autoptr(GError) failure = NULL;
	g_autoptr(gt_snapshot) last = needs_watch ? watch(first, pids, options, &failure) : NULL;
	if (last) {
		settle_doubts(first, last, options);
	} else if (failure && failure->code == GT_ERROR_GONE) {
		gt_gap_add(((struct gt_process *)first->processes->pdata[0])->gaps,
			   "what happened after the first look", failure->message,
			   "read the end of the job's log");
	} else if (failure) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	gt_snapshot_move(snapshot, last ? last : first);
	return true;
}
