#include "inspector/supervise/timeline.h"

#include "inspector/source/activity.h"
#include "inspector/source/position.h"
#include "inspector/supervise/stillness.h"

enum {
	MOST_SAMPLED = 128, /**< Each such process keeps a few descriptors open. */
	COMPUTING_FROM_PERCENT = 10,
	/** A poller can be caught awake once, but hardly twice in a row. */
	AWAY_FROM_SAMPLES = 2,
};

struct followed_thread {
	struct gt_onset wait; /**< When its present wait began. */
	bool is_onset_seen;
	uint64_t state; /**< Its PyThreadState, or 0 if it is not sampled. */
	struct gt_stillness stillness;
	uint64_t user_position; /**< As of the last look. */
	unsigned samples_away;	/**< How many in a row have found the user's frames elsewhere. */
};

struct followed_process {
	int pid;
	int64_t start_ticks;
	bool is_helper;
	struct gt_activity activity;
	struct gt_position_reader *reader;
	GHashTable *threads; /**< By tid. */
};

struct gt_timeline {
	int64_t least_still_ns, patience_ns;
	int64_t look_ns, earlier_look_ns;
	GHashTable *processes; /**< By pid. */
	struct gt_stillness
		job; /**< Changes when the job has computed, or a main thread has moved. */
	struct gt_changes changes;
};

#define each_value(type, item, table)                                                              \
	GHashTableIter item##_iterator;                                                            \
	g_hash_table_iter_init(&item##_iterator, table);                                           \
	for (type * item; /* NOLINT(bugprone-macro-parentheses) */                                 \
	     g_hash_table_iter_next(&item##_iterator, NULL, (void **)&(item));)

static void process_free(void *data)
{
	struct followed_process *process = data;
	gt_position_reader_free(process->reader);
	g_hash_table_unref(process->threads);
	g_free(process);
}

struct gt_timeline *gt_timeline_new(int64_t least_still_ns, int64_t patience_ns)
{
	struct gt_timeline timeline = { least_still_ns,
					patience_ns,
					GT_ABSENT,
					GT_ABSENT,
					g_hash_table_new_full(NULL, NULL, NULL, process_free),
					.job = gt_stillness_begin(0, gt_now_ns()) };
	return g_memdup2(&timeline, sizeof timeline);
}

void gt_timeline_free(struct gt_timeline *timeline)
{
	g_hash_table_unref(timeline->processes);
	g_free(timeline);
}

static void add_sample(struct gt_timeline *timeline, struct gt_stillness *stillness, uint64_t value)
{
	timeline->changes.has_resumed |= gt_stillness_add(stillness, value, gt_now_ns());
}

static void check_stillness(struct gt_timeline *timeline, const struct gt_stillness *stillness)
{
	struct gt_changes *changes = &timeline->changes;
	changes->has_stopped |= gt_stillness_has_passed(
		stillness, MAX(timeline->least_still_ns, 2 * stillness->usual_ns));
	changes->has_outlasted_patience |=
		gt_stillness_has_passed(stillness, MAX(timeline->patience_ns, GT_STILL_AFTER_NS));
}

static void open_reader(struct followed_process *process)
{
	gt_position_reader_free(process->reader);
	process->reader = gt_position_reader_new(process->pid);
}

static struct gt_python_position read_position(struct followed_process *process,
					       const struct followed_thread *thread)
{
	return process->reader ? gt_position_read(process->reader, thread->state)
			       : (struct gt_python_position){ 0 };
}

static void sample_thread(struct gt_timeline *timeline, struct followed_process *process,
			  struct followed_thread *thread)
{
	struct gt_python_position position = read_position(process, thread);
	// The frames may lie in memory that was mapped after the reader was opened.
	if (!position.whole && thread->stillness.value) {
		open_reader(process);
		position = read_position(process, thread);
	}
	add_sample(timeline, &thread->stillness, position.whole);
	if (thread->samples_away < AWAY_FROM_SAMPLES)
		thread->samples_away =
			position.user == thread->user_position ? 0 : thread->samples_away + 1;
}

/* Returns whether the main thread has moved. While it does, the others may stand still at will. */
static bool sample_threads(struct gt_timeline *timeline, struct followed_process *process)
{
	const struct followed_thread *main_thread =
		g_hash_table_lookup(process->threads, GINT_TO_POINTER(process->pid));
	each_value(struct followed_thread, thread, process->threads)
		if (thread->state)
			sample_thread(timeline, process, thread);
	if (main_thread && main_thread->state && !gt_stillness_length(&main_thread->stillness))
		return true;
	each_value(struct followed_thread, other, process->threads)
		if (other->state && other->stillness.value)
			check_stillness(timeline, &other->stillness);
	return false;
}

/* Returns the processor time that it has used since the last sample. */
static int64_t sample_activity(struct gt_timeline *timeline, struct followed_process *process)
{
	struct gt_activity then = process->activity;
	if (!then.is_alive)
		return 0;
	struct gt_activity now = process->activity =
		gt_activity_from_kernel(process->pid, process->start_ticks);
	timeline->changes.has_process_changed |=
		!process->is_helper && (!now.is_alive || now.is_stopped != then.is_stopped);
	return now.is_alive ? now.cpu_ns - then.cpu_ns : 0;
}

struct gt_changes gt_timeline_sample(struct gt_timeline *timeline)
{
	int64_t cpu_ns = 0;
	bool is_active = false;
	timeline->changes.has_stopped = timeline->changes.has_outlasted_patience = false;
	each_value(struct followed_process, process, timeline->processes) {
		cpu_ns += sample_activity(timeline, process);
		is_active |= process->activity.is_alive && sample_threads(timeline, process);
	}
	is_active |=
		cpu_ns > (gt_now_ns() - timeline->job.sampled_ns) / 100 * COMPUTING_FROM_PERCENT;
	add_sample(timeline, &timeline->job, timeline->job.value + is_active);
	check_stillness(timeline, &timeline->job);
	return timeline->changes;
}

static void begin_wait(struct followed_thread *thread, struct gt_onset onset, bool is_seen)
{
	if (onset.latest_ns > thread->wait.latest_ns) {
		thread->wait = onset;
		thread->is_onset_seen = is_seen;
	}
}

void gt_timeline_restart(struct gt_timeline *timeline)
{
	int64_t now_ns = gt_now_ns();
	each_value(struct followed_process, process, timeline->processes) {
		each_value(struct followed_thread, thread, process->threads)
			begin_wait(thread, (struct gt_onset){ now_ns, now_ns }, false);
	}
}

static bool has_changed_since_earlier_look(const struct gt_timeline *timeline,
					   const struct gt_stillness *stillness)
{
	return stillness->onset.earliest_ns != GT_ABSENT &&
	       stillness->onset.latest_ns > timeline->earlier_look_ns;
}

static bool has_left_user_frame(const struct gt_thread *then, const struct gt_thread *now)
{
	int64_t user = gt_thread_user_frame(then);
	for (int64_t i = 1; user != GT_ABSENT && i <= then->python->len - user; i++) {
		const struct gt_python_frame *before = gt_at(then->python, then->python->len - i),
					     *after = gt_at(now->python, now->python->len - i);
		if (!after || before->digest != after->digest)
			return true;
	}
	return false;
}

/* The frames of an event loop's tasks are on no stack. Their order means nothing. */
static uint64_t digest_of_coroutines(const struct gt_thread *thread)
{
	uint64_t digest = 0;
	gt_each(struct gt_python_frame, frame, thread->coroutines)
		digest += frame->digest;
	return digest;
}

/* That a thread woke is no sign that it moved, since a poller does that within one wait. */
static bool has_moved(const struct gt_process *process, const struct gt_thread *then,
		      const struct gt_thread *now)
{
	if (!then || now->finished_call || gt_thread_motion(process, now) == GT_MOVING)
		return true;
	if (now->wakeups <= 0 && now->cpu_ns <= 0)
		return false;
	bool is_waiting_elsewhere = then->wait != now->wait && then->wait != GT_WAIT_NONE &&
				    now->wait != GT_WAIT_NONE && then->wait != GT_WAIT_GIL &&
				    now->wait != GT_WAIT_GIL;
	return is_waiting_elsewhere || has_left_user_frame(then, now) ||
	       digest_of_coroutines(then) != digest_of_coroutines(now) ||
	       gt_process_is_finishing_steps(process, true);
}

/* The kernel's record is the more precise wherever it fits what the samples have shown. */
static void write_age(const struct gt_timeline *timeline, const struct followed_thread *followed,
		      struct gt_thread *thread)
{
	int64_t seen_ns = MAX(timeline->look_ns - followed->wait.latest_ns, 0),
		recorded_ns = MAX(thread->blocked_ns, thread->call_ns);
	int64_t most_ns = followed->wait.earliest_ns == GT_ABSENT
				  ? INT64_MAX
				  : timeline->look_ns - followed->wait.earliest_ns;
	thread->waited_ns = MAX(seen_ns, MIN(recorded_ns, most_ns));
	bool is_recorded = recorded_ns >= seen_ns && recorded_ns <= most_ns &&
			   !gt_thread_has_short_timeout(thread);
	thread->began_unseen = !followed->is_onset_seen && !is_recorded;
}

static void follow_thread(struct gt_timeline *timeline, struct followed_thread *followed,
			  const struct gt_process *earlier, const struct gt_process *process,
			  struct gt_thread *thread)
{
	const struct gt_thread *then = earlier ? gt_process_thread(earlier, thread->tid) : NULL;
	if (followed->samples_away == AWAY_FROM_SAMPLES || has_moved(process, then, thread)) {
		bool is_seen = then && followed->state &&
			       has_changed_since_earlier_look(timeline, &followed->stillness);
		struct gt_onset unseen = { timeline->earlier_look_ns, timeline->look_ns };
		begin_wait(followed, is_seen ? followed->stillness.onset : unseen, is_seen);
	}
	write_age(timeline, followed, thread);
}

/* Returns its record from before, taken out of @p table, or else a blank one. */
static void *take_or_make(GHashTable *table, int64_t id, size_t size)
{
	void *record = NULL;
	if (table)
		g_hash_table_steal_extended(table, GINT_TO_POINTER(id), NULL, &record);
	return record ? record : g_malloc0(size);
}

static void follow_process(struct gt_timeline *timeline, struct followed_process *followed,
			   const struct gt_process *earlier, struct gt_process *process)
{
	g_autoptr(GHashTable) before = followed->threads;
	followed->pid = (int)process->pid;
	followed->start_ticks = process->start_ticks;
	followed->activity = gt_activity_from_kernel(followed->pid, followed->start_ticks);
	followed->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	gt_each(struct gt_thread, thread, process->threads) {
		struct followed_thread *record =
			take_or_make(earlier ? before : NULL, thread->tid, sizeof *record);
		g_hash_table_insert(followed->threads, GINT_TO_POINTER(thread->tid), record);
		follow_thread(timeline, record, earlier, process, thread);
	}
}

void gt_timeline_add_look(struct gt_timeline *timeline, const struct gt_snapshot *earlier,
			  struct gt_snapshot *look)
{
	gt_timeline_sample(timeline);
	g_autoptr(GHashTable) before = timeline->processes;
	timeline->processes = g_hash_table_new_full(NULL, NULL, NULL, process_free);
	timeline->earlier_look_ns = timeline->look_ns;
	timeline->look_ns = gt_now_ns();
	timeline->changes = (struct gt_changes){ 0 };
	gt_each(struct gt_process, process, look->processes) {
		struct followed_process *followed =
			take_or_make(before, process->pid, sizeof *followed);
		g_hash_table_insert(timeline->processes, GINT_TO_POINTER(process->pid), followed);
		follow_process(timeline, followed,
			       earlier ? gt_snapshot_same_process(earlier, process->pid,
								  process->start_ticks)
				       : NULL,
			       process);
	}
}

static struct followed_thread *find_thread(const struct gt_timeline *timeline,
					   const struct gt_process *process,
					   const struct gt_thread *thread)
{
	const struct followed_process *followed =
		g_hash_table_lookup(timeline->processes, GINT_TO_POINTER(process->pid));
	return thread ? g_hash_table_lookup(followed->threads, GINT_TO_POINTER(thread->tid)) : NULL;
}

/* When the last of the job's threads came to rest, or now if none was seen to. */
static struct gt_onset onset_of_job(const struct gt_timeline *timeline)
{
	struct gt_onset last = { GT_ABSENT, GT_ABSENT };
	each_value(struct followed_process, process, timeline->processes) {
		each_value(struct followed_thread, thread, process->threads)
			if (thread->state && thread->wait.latest_ns > last.latest_ns)
				last = thread->wait;
	}
	return last.latest_ns > timeline->earlier_look_ns
		       ? last
		       : (struct gt_onset){ timeline->look_ns, timeline->look_ns };
}

/* A wait is no stall for as long as what it waits for moves, or the job as a whole is well. */
static void excuse_waits(struct gt_timeline *timeline, const struct gt_diagnosis *diagnosis)
{
	struct gt_onset job = onset_of_job(timeline);
	bool is_well = diagnosis->verdict == GT_VERDICT_HEALTHY ||
		       diagnosis->verdict == GT_VERDICT_BUSY ||
		       diagnosis->verdict == GT_VERDICT_IDLE;
	gt_each(struct gt_stall, stall, diagnosis->all_stalls) {
		struct followed_thread *waiter =
			find_thread(timeline, stall->process, stall->thread);
		if (!waiter || (!is_well && stall->motion != GT_MOVING))
			continue;
		const struct followed_thread *mover =
			stall->motion == GT_MOVING && gt_vertex_is_computing(stall->cause)
				? find_thread(timeline, stall->cause->process, stall->cause->thread)
				: NULL;
		if (mover && mover->state)
			begin_wait(waiter, mover->wait, mover->is_onset_seen);
		else if (waiter->wait.latest_ns <= timeline->earlier_look_ns)
			begin_wait(waiter, job, job.latest_ns < timeline->look_ns);
	}
}

static void choose_samples(struct gt_timeline *timeline, struct followed_process *followed,
			   const struct gt_process *process, bool is_sampled)
{
	g_clear_pointer(&followed->reader, gt_position_reader_free);
	if (is_sampled)
		open_reader(followed);
	gt_each(struct gt_thread, thread, process->threads) {
		struct followed_thread *record = find_thread(timeline, process, thread);
		uint64_t before = record->state;
		bool matters = thread->tid == process->pid || gt_thread_runs_user_code(thread);
		record->state = followed->reader && matters ? thread->python_state : 0;
		if (!record->state)
			continue;
		// The new reader may see more variables than the old one did, which is no movement.
		struct gt_python_position position = read_position(followed, record);
		if (record->state != before)
			record->stillness = gt_stillness_begin(0, gt_now_ns());
		record->stillness.value = position.whole;
		record->user_position = position.user;
		record->samples_away = 0;
	}
}

static void mark_examined(const struct gt_timeline *timeline, struct gt_stillness *stillness)
{
	if (!has_changed_since_earlier_look(timeline, stillness))
		stillness->examined_ns = gt_stillness_length(stillness);
}

void gt_timeline_add_diagnosis(struct gt_timeline *timeline, const struct gt_diagnosis *diagnosis,
			       bool is_current)
{
	unsigned sampled = 0;
	if (timeline->earlier_look_ns != GT_ABSENT)
		excuse_waits(timeline, diagnosis);
	gt_each(struct gt_process, process, diagnosis->snapshot->processes) {
		struct followed_process *followed =
			g_hash_table_lookup(timeline->processes, GINT_TO_POINTER(process->pid));
		followed->is_helper =
			process->outside_job ||
			gt_process_role(diagnosis->roles, process) == GT_PROCESS_ROLE_HELPER;
		choose_samples(timeline, followed, process,
			       process->python && !followed->is_helper && sampled++ < MOST_SAMPLED);
		each_value(struct followed_thread, thread, followed->threads)
			if (is_current)
				mark_examined(timeline, &thread->stillness);
	}
	if (is_current)
		mark_examined(timeline, &timeline->job);
}
