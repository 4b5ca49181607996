/*
 * Each look is compared with the one before, so no work goes unseen. A comparison over a long time
 * can show that all is well, but says little about the present. So if there is any doubt, a second
 * look follows at once, and a hang must show in two looks in a row.
 */
#include "inspector/supervise/observer.h"

#include <malloc.h>
#include <signal.h>
#include <time.h>

#include "inspector/source/activity.h"
#include "inspector/source/follow.h"
#include "inspector/supervise/timeline.h"

#define USUAL_INTERVAL_NS (2 * GT_SECOND)
#define LONGEST_INTERVAL_NS (20 * GT_SECOND)
#define SHORTEST_ROUTINE_NS (60 * GT_SECOND)
/* A shorter suspension is no more than the error of an age. */
#define SUSPENDED_FROM_NS (5 * GT_SECOND)

/* Each kind of work may take one part in so many of a core. */
enum {
	SAMPLES_SHARE = 1000,
	ROUTINE_LOOKS_SHARE = 1000,
	ALL_LOOKS_SHARE = 400,
};

enum {
	SPARE_LOOKS = 6, /**< How many looks may be taken in a burst, beyond their share. */
	LEAST_STILL_SAMPLES = 5,
	MOST_FIRST_TRIES = 5,
	RETRY_US = 100000,
};

struct member {
	int pid;
	int64_t start_ticks;
	bool was_given; /**< The user named it, or a process that it descends from. */
};

struct gt_observer {
	int64_t interval_ns, patience_ns;
	GArray *members; /**< The job has ended when all of these have. */
	struct gt_timeline *timeline;

	struct gt_snapshot *look;
	GPtrArray *watches;
	struct gt_diagnosis *diagnosis;
	int64_t looked_ns, woke_ns;
	bool needs_second_look;

	enum gt_verdict verdict; /**< The last one that was passed on. */
	int64_t verdict_since_ns;
	int64_t deadline_ns; /**< When a wait will have outlasted the patience. */

	int64_t sample_cost_ns, look_cost_ns;
	int64_t paid_until_ns; /**< When the looks so far will have fallen to their share. */
};

static const struct gt_capture_options later_looks = { .depth = GT_DEPTH_RUNTIME,
						       .follow = true,
						       .skip_unreadable = true };

static volatile sig_atomic_t was_continued;

static void note_continued(G_GNUC_UNUSED int number)
{
	was_continued = true;
}

static int64_t own_cpu_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return time.tv_sec * GT_SECOND + time.tv_nsec;
}

static struct member *find_member(const struct gt_observer *observer,
				  const struct gt_process *process)
{
	for (unsigned i = 0; i < observer->members->len; i++) {
		struct member *member = &g_array_index(observer->members, struct member, i);
		if (member->pid == process->pid && member->start_ticks == process->start_ticks)
			return member;
	}
	return NULL;
}

static void add_member(struct gt_observer *observer, const struct gt_process *process,
		       bool was_given)
{
	struct member member = { (int)process->pid, process->start_ticks, was_given };
	if (!find_member(observer, process))
		g_array_append_val(observer->members, member);
}

static bool descends_from_given(const struct gt_observer *observer,
				const struct gt_process *process)
{
	for (unsigned i = 0; process && i < observer->look->processes->len; i++) {
		const struct member *member = find_member(observer, process);
		if (member && member->was_given)
			return true;
		process = gt_process_parent(observer->diagnosis->roles, process);
	}
	return false;
}

/* Ranks outlive a launcher that was killed, and a launcher outlives the ranks that it restarts. */
static void add_members(struct gt_observer *observer)
{
	gt_each(struct gt_process, process, observer->look->processes) {
		if (process->outside_job ||
		    gt_process_role(observer->diagnosis->roles, process) == GT_PROCESS_ROLE_HELPER)
			continue;
		bool was_given = descends_from_given(observer, process);
		if (process->runtime || (process->python && was_given))
			add_member(observer, process, was_given);
	}
}

static GArray *living_members(struct gt_observer *observer)
{
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (unsigned i = 0; i < observer->members->len;) {
		const struct member *member = &g_array_index(observer->members, struct member, i);
		if (gt_activity_from_kernel(member->pid, member->start_ticks).is_alive) {
			gt_number_add(pids, member->pid);
			i++;
		} else {
			g_array_remove_index(observer->members, i);
		}
	}
	return pids;
}

static void drop_look(struct gt_observer *observer)
{
	g_clear_pointer(&observer->diagnosis, gt_diagnosis_free);
	g_clear_pointer(&observer->watches, g_ptr_array_unref);
	g_clear_pointer(&observer->look, gt_snapshot_free);
}

static void add_look(struct gt_observer *observer, struct gt_snapshot *owned, bool is_current)
{
	if (observer->look)
		gt_capture_compare(observer->look, observer->watches, owned, &later_looks);
	gt_timeline_add_look(observer->timeline, observer->look, owned);
	drop_look(observer);
	observer->look = owned;
	observer->watches = gt_capture_begin(owned);
	observer->looked_ns = gt_now_ns();
	observer->diagnosis = gt_diagnose(owned, observer->patience_ns);
	gt_timeline_add_diagnosis(observer->timeline, observer->diagnosis, is_current);
	add_members(observer);
	malloc_trim(0);
}

/* A process that has only just been started cannot be read while it is in exec(). */
static struct gt_snapshot *take_first_look(const GArray *pids, GError **error)
{
	struct gt_capture_options options = later_looks;
	options.skip_unreadable = false;
	for (int tries = 1;; tries++) {
		g_autoptr(GError) failure = NULL;
		struct gt_snapshot *look = gt_follow(pids, &options, &failure);
		if (look)
			return look;
		if (failure->code != GT_ERROR_GONE || tries == MOST_FIRST_TRIES) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
		g_usleep(RETRY_US);
	}
}

struct gt_observer *gt_observer_new(const GArray *pids, int64_t interval_ns, int64_t patience_ns,
				    GError **error)
{
	struct gt_snapshot *look = take_first_look(pids, error);
	if (!look)
		return NULL;
	int64_t least_still_ns =
		LEAST_STILL_SAMPLES * (interval_ns == GT_ABSENT ? USUAL_INTERVAL_NS : interval_ns);
	struct gt_observer *observer = g_new(struct gt_observer, 1);
	*observer = (struct gt_observer){
		interval_ns,
		patience_ns,
		g_array_new(FALSE, FALSE, sizeof(struct member)),
		gt_timeline_new(MAX(least_still_ns, GT_STILL_AFTER_NS), patience_ns),
		.woke_ns = gt_now_ns(),
		.needs_second_look = true,
		.verdict = GT_VERDICT_UNKNOWN,
		.verdict_since_ns = gt_now_ns(),
		.deadline_ns = INT64_MAX,
	};
	gt_each(struct gt_process, process, look->processes)
		if (gt_numbers_have(pids, process->pid))
			add_member(observer, process, true);
	(void)signal(SIGCONT, note_continued);
	add_look(observer, look, false);
	return observer;
}

void gt_observer_free(struct gt_observer *observer)
{
	if (!observer)
		return;
	drop_look(observer);
	gt_timeline_free(observer->timeline);
	g_array_unref(observer->members);
	g_free(observer);
}

const struct gt_diagnosis *gt_observer_diagnosis(const struct gt_observer *observer)
{
	return observer->diagnosis;
}

static int64_t find_deadline(const struct gt_observer *observer)
{
	int64_t deadline_ns = INT64_MAX;
	gt_each(struct gt_stall, stall, observer->diagnosis->stalls)
		if (observer->verdict == GT_VERDICT_UNKNOWN && stall->has_deadline &&
		    !stall->is_overdue)
			deadline_ns = MIN(deadline_ns, observer->looked_ns + observer->patience_ns -
							       stall->age_ns);
	return deadline_ns;
}

/* The time of the look that cannot be put off to save work. */
static int64_t next_urgent_look(const struct gt_observer *observer)
{
	int64_t soon_ns = observer->looked_ns + GT_STILL_AFTER_NS;
	return observer->needs_second_look ? soon_ns : MAX(observer->deadline_ns, soon_ns);
}

/* Without a sign from the samples, an undecided job is looked at after doubling times. */
static bool is_routine_look_due(const struct gt_observer *observer)
{
	int64_t period_ns = MAX(SHORTEST_ROUTINE_NS, observer->look_cost_ns * ROUTINE_LOOKS_SHARE);
	if (observer->verdict == GT_VERDICT_UNKNOWN)
		period_ns = MIN(period_ns, observer->looked_ns - observer->verdict_since_ns +
						   2 * GT_STILL_AFTER_NS);
	return gt_now_ns() >= observer->looked_ns + period_ns;
}

static bool has_moved_on(const struct gt_observer *observer, struct gt_changes changes)
{
	return changes.has_process_changed ||
	       (changes.has_resumed && observer->verdict != GT_VERDICT_HEALTHY);
}

static bool is_look_due(const struct gt_observer *observer, struct gt_changes changes)
{
	int64_t now_ns = gt_now_ns();
	if (now_ns < observer->looked_ns + GT_STILL_AFTER_NS)
		return false;
	if (now_ns >= next_urgent_look(observer))
		return true;
	if (observer->verdict == GT_VERDICT_HUNG ? has_moved_on(observer, changes)
						 : changes.has_outlasted_patience)
		return true;
	bool is_affordable = observer->paid_until_ns - now_ns <=
			     SPARE_LOOKS * observer->look_cost_ns * ALL_LOOKS_SHARE;
	return is_affordable && (changes.has_stopped || has_moved_on(observer, changes) ||
				 is_routine_look_due(observer));
}

/* Whether the diagnosis can be passed on without another look. */
static bool is_settled(const struct gt_observer *observer, struct gt_changes changes,
		       bool is_current, bool was_hung)
{
	enum gt_verdict verdict = observer->diagnosis->verdict;
	if (verdict == GT_VERDICT_HUNG)
		return was_hung && (is_current || observer->verdict == GT_VERDICT_HUNG);
	if (is_current)
		return true;
	if (changes.has_stopped || changes.has_outlasted_patience || verdict == GT_VERDICT_UNKNOWN)
		return false;
	return verdict == GT_VERDICT_HEALTHY ||
	       (verdict == observer->verdict && !has_moved_on(observer, changes));
}

static bool look_again(struct gt_observer *observer, const GArray *pids, struct gt_changes changes)
{
	int64_t before_ns = own_cpu_ns();
	bool is_current = observer->needs_second_look,
	     was_hung = observer->diagnosis->verdict == GT_VERDICT_HUNG;
	add_look(observer, gt_follow(pids, &later_looks, NULL), is_current);
	observer->look_cost_ns = own_cpu_ns() - before_ns;
	observer->paid_until_ns = MAX(observer->paid_until_ns, observer->looked_ns) +
				  observer->look_cost_ns * ALL_LOOKS_SHARE;
	observer->needs_second_look = !is_settled(observer, changes, is_current, was_hung);
	if (observer->needs_second_look)
		return false;
	if (observer->verdict != observer->diagnosis->verdict)
		observer->verdict_since_ns = observer->looked_ns;
	observer->verdict = observer->diagnosis->verdict;
	observer->deadline_ns = find_deadline(observer);
	return true;
}

static void sleep_until_next_sample(struct gt_observer *observer)
{
	int64_t interval_ns = observer->interval_ns != GT_ABSENT
				      ? observer->interval_ns
				      : CLAMP(observer->sample_cost_ns * SAMPLES_SHARE,
					      USUAL_INTERVAL_NS, LONGEST_INTERVAL_NS);
	int64_t before_ns = gt_now_ns();
	int64_t pause_ns = CLAMP(next_urgent_look(observer) - before_ns, 0, interval_ns);
	g_usleep((gulong)(pause_ns / 1000 + 1));
	// If we were suspended, so was the job. A frozen cgroup shows only in a sleep that ends
	// late.
	int64_t since_ns = was_continued ? observer->woke_ns : before_ns;
	was_continued = false;
	observer->woke_ns = gt_now_ns();
	if (observer->woke_ns - since_ns > pause_ns + SUSPENDED_FROM_NS) {
		gt_timeline_restart(observer->timeline);
		observer->needs_second_look = false;
		observer->deadline_ns = 0;
	}
}

enum gt_observation gt_observer_step(struct gt_observer *observer)
{
	sleep_until_next_sample(observer);
	int64_t before_ns = own_cpu_ns();
	g_autoptr(GArray) pids = living_members(observer);
	if (!pids->len)
		return GT_OBSERVED_END;
	struct gt_changes changes = gt_timeline_sample(observer->timeline);
	observer->sample_cost_ns = (3 * observer->sample_cost_ns + own_cpu_ns() - before_ns) / 4;
	if (!is_look_due(observer, changes) || !look_again(observer, pids, changes))
		return GT_OBSERVED_NOTHING_NEW;
	// What a look shows of a job that ended meanwhile is of no use.
	g_autoptr(GArray) survivors = living_members(observer);
	return survivors->len ? GT_OBSERVED_VERDICT : GT_OBSERVED_END;
}
