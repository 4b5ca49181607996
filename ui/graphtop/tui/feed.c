#include "ui/graphtop/tui/feed.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <time.h>

#include "common/base/save.h"
#include "common/base/text.h"
#include "inspector/model/writer.h"
#include "inspector/source/job.h"
#include "inspector/source/operands.h"
#include "ui/graphtop/tui/monitor.h"

/* How long to rest after a capture, as a multiple of the processor time that it took. */
enum {
	REST_UNCHANGED = 120,
	REST_CHANGED = 5,
};

struct gt_feed {
	struct gt_capture_options options;
	int64_t patience_ns;
	int descriptor;
	GThreadPool *background_tasks;

	GMutex lock; /**< Guards all the members below. */
	GCond changed;
	char **targets;
	unsigned generation; /**< Counts changes of the targets. */
	int64_t interval_ns;
	unsigned captures; /**< How many there were since the targets last changed. */
	int64_t captured_ns, cost_ns;
	bool is_over, is_asked, has_changed, was_hung;
	GArray *identities; /**< The processes that the monitor thread is to follow next. */
	struct gt_feed_update update;
};

struct capture_request {
	char **targets;
	struct gt_capture_options options;
	unsigned generation;
};

static void notify_tui(const struct gt_feed *feed)
{
	eventfd_write(feed->descriptor, 1);
}

static void wait_until(struct gt_feed *feed, int64_t ns)
{
	if (ns == INT64_MAX)
		g_cond_wait(&feed->changed, &feed->lock);
	else
		g_cond_wait_until(&feed->changed, &feed->lock, ns / 1000 + 1);
}

static bool are_live(char *const *targets)
{
	int64_t pid;
	for (char *const *target = targets; *target; target++)
		if (!gt_operand_parse_pid(*target, &pid))
			return false;
	return true;
}

static int64_t capture_due_ns(const struct gt_feed *feed)
{
	if (!feed->targets)
		return INT64_MAX;
	if (!feed->captures || (feed->is_asked && feed->update.is_live))
		return 0;
	if (feed->is_over || !feed->interval_ns || !feed->update.is_live)
		return INT64_MAX;
	// The first capture does not watch, to fill the screen at once. A full one follows it.
	if (feed->captures == 1 && *feed->targets)
		return 0;
	return feed->captured_ns +
	       (feed->has_changed ? feed->cost_ns * REST_CHANGED
				  : MAX(feed->cost_ns * REST_UNCHANGED, feed->interval_ns));
}

static struct capture_request take_request(struct gt_feed *feed)
{
	for (int64_t due_ns; (due_ns = capture_due_ns(feed)) > gt_now_ns();)
		wait_until(feed, due_ns);
	struct capture_request request = { g_strdupv(feed->targets), feed->options,
					   feed->generation };
	if (!feed->captures && feed->update.is_live)
		request.options.watch_ns = 0;
	request.options.spare_threads = feed->captures > 1 && !feed->is_asked;
	feed->is_asked = feed->has_changed = false;
	feed->update.is_capturing = true;
	notify_tui(feed);
	return request;
}

static struct gt_snapshot *fetch(const struct capture_request *request, GError **error)
{
	if (*request->targets)
		return gt_operands_load(request->targets, &request->options, error);
	g_autoptr(GArray) pids = gt_pids_with_runtime();
	struct gt_capture_options options = { .depth = GT_DEPTH_RUNTIME,
					      .socket_only = request->options.socket_only,
					      .spare_threads = true,
					      .skip_unreadable = true };
	struct gt_snapshot *snapshot = gt_snapshot_new();
	gt_capture(snapshot, pids, &options, NULL);
	return snapshot;
}

/*
 * A background capture skips stacks that need a thread stopped. Such a capture must not replace a
 * known hang by a weaker verdict.
 */
static bool is_weaker_than_known_hang(const struct gt_feed *feed, const struct gt_view_model *model)
{
	bool was_spared = false, computes = false;
	gt_each(struct gt_process, process, model->snapshot->processes) {
		was_spared |= process->spared;
		gt_each(struct gt_thread, thread, process->threads)
			computes |= thread->cpu_ns > process->watched_ns / 10;
	}
	return feed->was_hung && was_spared && !computes &&
	       model->diagnosis->verdict != GT_VERDICT_HUNG &&
	       model->diagnosis->verdict != GT_VERDICT_HEALTHY;
}

/* Offer @p model to the TUI. Returns the model that is no longer needed, if any. */
static struct gt_view_model *publish(struct gt_feed *feed, struct gt_view_model *model)
{
	if (is_weaker_than_known_hang(feed, model))
		return model;
	feed->was_hung = model->diagnosis->verdict == GT_VERDICT_HUNG;
	g_clear_pointer(&feed->identities, g_array_unref);
	feed->identities = g_array_new(FALSE, FALSE, sizeof(struct gt_monitor_identity));
	gt_each(struct gt_process, process, model->snapshot->processes) {
		struct gt_monitor_identity identity = { process->pid, process->start_ticks };
		if (feed->update.is_live && *feed->targets)
			g_array_append_val(feed->identities, identity);
	}
	struct gt_view_model *unseen = feed->update.model;
	feed->update.model = model;
	return unseen;
}

static int64_t own_cpu_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * GT_SECOND + time.tv_nsec;
}

static void capture_once(struct gt_feed *feed)
{
	struct capture_request request = take_request(feed);
	G_GNUC_UNUSED g_auto(GStrv) targets = request.targets;
	g_autoptr(GError) error = NULL;
	g_mutex_unlock(&feed->lock);
	int64_t before_ns = own_cpu_ns();
	struct gt_snapshot *snapshot = fetch(&request, &error);
	struct gt_view_model *model =
		snapshot ? gt_view_model_new(snapshot, feed->patience_ns) : NULL;
	g_mutex_lock(&feed->lock);
	if (request.generation == feed->generation) {
		feed->captures++;
		feed->captured_ns = gt_now_ns();
		feed->cost_ns = own_cpu_ns() - before_ns;
		feed->is_over = !model;
		if (model)
			model = publish(feed, model);
		else if (error)
			gt_text_replace(&feed->update.failure, g_strdup(error->message));
	}
	feed->update.is_capturing = false;
	gt_feed_release(feed, model);
	g_cond_broadcast(&feed->changed);
	notify_tui(feed);
}

static void *capture_for_ever(void *data)
{
	struct gt_feed *feed = data;
	g_mutex_lock(&feed->lock);
	for (;;)
		capture_once(feed);
	return NULL;
}

static void *monitor_for_ever(void *data)
{
	struct gt_feed *feed = data;
	struct gt_monitor *monitor = gt_monitor_new();
	g_mutex_lock(&feed->lock);
	for (int64_t sampled_ns = 0;; sampled_ns = gt_now_ns()) {
		for (int64_t due_ns; (due_ns = feed->interval_ns ? sampled_ns + feed->interval_ns
								 : INT64_MAX) > gt_now_ns();)
			wait_until(feed, due_ns);
		g_autoptr(GArray) identities = g_steal_pointer(&feed->identities);
		g_mutex_unlock(&feed->lock);
		if (identities)
			gt_monitor_follow(monitor, identities);
		bool has_changed = gt_monitor_sample(monitor);
		g_mutex_lock(&feed->lock);
		feed->has_changed |= has_changed;
		g_clear_pointer(&feed->update.rates, g_array_unref);
		feed->update.rates = gt_monitor_rates(monitor);
		g_cond_broadcast(&feed->changed);
		notify_tui(feed);
	}
	return NULL;
}

struct background_task {
	struct gt_view_model *model;
	bool saves;
};

static char *save(const struct gt_snapshot *snapshot)
{
	const struct gt_process *first = gt_at(snapshot->processes, 0);
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
	g_autofree char *text = gt_snapshot_write(snapshot), *path = NULL;
	g_autoptr(GError) error = NULL;
	for (int copy = 0; !path || g_file_test(path, G_FILE_TEST_EXISTS); copy++) {
		g_free(path);
		path = g_strdup_printf("graphtop-%" PRId64 "-%s%.0d.jsonl", first ? first->pid : 0,
				       time, -copy);
	}
	return gt_save(path, text, &error) ? g_strconcat("Saved ", path, NULL)
					   : g_strdup(error->message);
}

static void run_background_task(void *data, void *context)
{
	g_autofree struct background_task *task = data;
	struct gt_feed *feed = context;
	if (task->saves) {
		char *message = save(task->model->snapshot);
		G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
		gt_text_replace(&feed->update.message, message);
		notify_tui(feed);
	}
	gt_view_model_release(task->model);
}

struct gt_feed *gt_feed_new(const struct gt_capture_options *options, int64_t patience_ns,
			    int64_t interval_ns)
{
	struct gt_feed *feed = g_new0(struct gt_feed, 1);
	feed->options = *options;
	feed->patience_ns = patience_ns;
	feed->interval_ns = interval_ns;
	feed->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	// Curses handles these, and must do so on its own thread.
	sigset_t for_curses, before;
	sigemptyset(&for_curses);
	sigaddset(&for_curses, SIGWINCH);
	sigaddset(&for_curses, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &for_curses, &before);
	feed->background_tasks = g_thread_pool_new(run_background_task, feed, 1, TRUE, NULL);
	g_thread_unref(g_thread_new("capture", capture_for_ever, feed));
	g_thread_unref(g_thread_new("monitor", monitor_for_ever, feed));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return feed;
}

int gt_feed_descriptor(const struct gt_feed *feed)
{
	return feed->descriptor;
}

struct gt_feed_update gt_feed_take_update(struct gt_feed *feed)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	struct gt_feed_update update = feed->update;
	eventfd_read(feed->descriptor, &(eventfd_t){ 0 });
	feed->update = (struct gt_feed_update){ .is_live = update.is_live,
						.is_capturing = update.is_capturing };
	return update;
}

void gt_feed_set_targets(struct gt_feed *feed, char *const *targets)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	g_strfreev(feed->targets);
	feed->targets = g_strdupv((char **)targets);
	feed->generation++;
	feed->captures = 0;
	feed->is_over = feed->was_hung = false;
	feed->update.is_live = are_live(targets);
	gt_feed_release(feed, g_steal_pointer(&feed->update.model));
	g_clear_pointer(&feed->update.failure, g_free);
	g_cond_broadcast(&feed->changed);
}

void gt_feed_set_interval(struct gt_feed *feed, int64_t interval_ns)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	feed->interval_ns = interval_ns;
	g_cond_broadcast(&feed->changed);
}

void gt_feed_refresh(struct gt_feed *feed)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	feed->is_asked = true;
	g_cond_broadcast(&feed->changed);
}

static void add_background_task(struct gt_feed *feed, struct background_task task)
{
	if (task.model && feed->background_tasks)
		g_thread_pool_push(feed->background_tasks, g_memdup2(&task, sizeof task), NULL);
}

void gt_feed_save(struct gt_feed *feed, struct gt_view_model *model)
{
	add_background_task(feed, (struct background_task){ g_atomic_rc_box_acquire(model), true });
}

void gt_feed_release(struct gt_feed *feed, struct gt_view_model *model)
{
	add_background_task(feed, (struct background_task){ model, false });
}

void gt_feed_finish(struct gt_feed *feed)
{
	g_mutex_lock(&feed->lock);
	GThreadPool *background_tasks = g_steal_pointer(&feed->background_tasks);
	g_mutex_unlock(&feed->lock);
	g_thread_pool_free(background_tasks, FALSE, TRUE);
}
