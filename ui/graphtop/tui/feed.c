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
#include "ui/graphtop/tui/vitals.h"

/* How long to rest after a capture, as a multiple of the processor time that it took. */
enum {
	REST_UNCHANGED = 120,
	REST_CHANGED = 5,
};

struct gt_feed {
	struct gt_capture_options options;
	int64_t patience_ns;
	int descriptor;
	GThreadPool *chores;

	GMutex lock; /**< Over all the rest. */
	GCond bell;
	char **targets;
	unsigned aim; /**< Counts changes of the targets. */
	int64_t interval_ns;
	unsigned captures; /**< Of these targets. */
	int64_t captured_ns, cost_ns;
	bool is_over, is_asked, has_changed, was_hung;
	GArray *identities; /**< For the pulse thread to take. */
	struct gt_news news;
};

struct order {
	char **targets;
	struct gt_capture_options options;
	unsigned aim;
};

static void announce(const struct gt_feed *feed)
{
	eventfd_write(feed->descriptor, 1);
}

static void wait_until(struct gt_feed *feed, int64_t ns)
{
	if (ns == INT64_MAX)
		g_cond_wait(&feed->bell, &feed->lock);
	else
		g_cond_wait_until(&feed->bell, &feed->lock, ns / 1000 + 1);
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
	if (!feed->captures || (feed->is_asked && feed->news.is_live))
		return 0;
	if (feed->is_over || !feed->interval_ns || !feed->news.is_live)
		return INT64_MAX;
	// The first look is a single one, to have something on the screen at once.
	if (feed->captures == 1 && *feed->targets)
		return 0;
	return feed->captured_ns +
	       (feed->has_changed ? feed->cost_ns * REST_CHANGED
				  : MAX(feed->cost_ns * REST_UNCHANGED, feed->interval_ns));
}

static struct order take_order(struct gt_feed *feed)
{
	for (int64_t due_ns; (due_ns = capture_due_ns(feed)) > gt_now_ns();)
		wait_until(feed, due_ns);
	struct order order = { g_strdupv(feed->targets), feed->options, feed->aim };
	if (!feed->captures && feed->news.is_live)
		order.options.watch_ns = 0;
	order.options.spare_threads = feed->captures > 1 && !feed->is_asked;
	feed->is_asked = feed->has_changed = false;
	feed->news.is_capturing = true;
	announce(feed);
	return order;
}

static struct gt_snapshot *fetch(const struct order *order, GError **error)
{
	if (*order->targets)
		return gt_operands_load(order->targets, &order->options, error);
	g_autoptr(GArray) pids = gt_job_candidates();
	struct gt_capture_options options = { .depth = GT_DEPTH_RUNTIME,
					      .socket_only = order->options.socket_only,
					      .spare_threads = true,
					      .skip_unreadable = true };
	struct gt_snapshot *snapshot = gt_snapshot_new();
	gt_capture(snapshot, pids, &options, NULL);
	return snapshot;
}

/* A stack that could be had only by a stop must not turn a known hang into a doubt. */
static bool knows_less(const struct gt_feed *feed, const struct gt_scene *scene)
{
	bool was_spared = false, computes = false;
	gt_each(struct gt_process, process, scene->snapshot->processes) {
		was_spared |= process->spared;
		gt_each(struct gt_thread, thread, process->threads)
			computes |= thread->cpu_ns > process->watched_ns / 10;
	}
	return feed->was_hung && was_spared && !computes &&
	       scene->diagnosis->verdict != GT_VERDICT_HUNG &&
	       scene->diagnosis->verdict != GT_VERDICT_HEALTHY;
}

/* Returns the scene that is no longer needed, if any. */
static struct gt_scene *publish(struct gt_feed *feed, struct gt_scene *scene)
{
	if (knows_less(feed, scene))
		return scene;
	feed->was_hung = scene->diagnosis->verdict == GT_VERDICT_HUNG;
	g_clear_pointer(&feed->identities, g_array_unref);
	feed->identities = g_array_new(FALSE, FALSE, sizeof(struct gt_identity));
	gt_each(struct gt_process, process, scene->snapshot->processes) {
		struct gt_identity identity = { process->pid, process->start_ticks };
		if (feed->news.is_live && *feed->targets)
			g_array_append_val(feed->identities, identity);
	}
	struct gt_scene *unseen = feed->news.scene;
	feed->news.scene = scene;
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
	struct order order = take_order(feed);
	G_GNUC_UNUSED g_auto(GStrv) targets = order.targets;
	g_autoptr(GError) error = NULL;
	g_mutex_unlock(&feed->lock);
	int64_t before_ns = own_cpu_ns();
	struct gt_snapshot *snapshot = fetch(&order, &error);
	struct gt_scene *scene = snapshot ? gt_scene_new(snapshot, feed->patience_ns) : NULL;
	g_mutex_lock(&feed->lock);
	if (order.aim == feed->aim) {
		feed->captures++;
		feed->captured_ns = gt_now_ns();
		feed->cost_ns = own_cpu_ns() - before_ns;
		feed->is_over = !scene;
		if (scene)
			scene = publish(feed, scene);
		else if (error)
			gt_text_replace(&feed->news.failure, g_strdup(error->message));
	}
	feed->news.is_capturing = false;
	gt_feed_release(feed, scene);
	g_cond_broadcast(&feed->bell);
	announce(feed);
}

static void *capture_for_ever(void *data)
{
	struct gt_feed *feed = data;
	g_mutex_lock(&feed->lock);
	for (;;)
		capture_once(feed);
	return NULL;
}

static void *beat_for_ever(void *data)
{
	struct gt_feed *feed = data;
	struct gt_monitor *monitor = gt_monitor_new();
	g_mutex_lock(&feed->lock);
	for (int64_t beaten_ns = 0;; beaten_ns = gt_now_ns()) {
		for (int64_t due_ns; (due_ns = feed->interval_ns ? beaten_ns + feed->interval_ns
								 : INT64_MAX) > gt_now_ns();)
			wait_until(feed, due_ns);
		g_autoptr(GArray) identities = g_steal_pointer(&feed->identities);
		g_mutex_unlock(&feed->lock);
		if (identities)
			gt_monitor_follow(monitor, identities);
		bool has_changed = gt_monitor_beat(monitor);
		g_mutex_lock(&feed->lock);
		feed->has_changed |= has_changed;
		g_clear_pointer(&feed->news.vitals, g_array_unref);
		feed->news.vitals = gt_monitor_vitals(monitor);
		g_cond_broadcast(&feed->bell);
		announce(feed);
	}
	return NULL;
}

struct chore {
	struct gt_scene *scene;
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

static void do_chore(void *data, void *context)
{
	g_autofree struct chore *chore = data;
	struct gt_feed *feed = context;
	if (chore->saves) {
		char *message = save(chore->scene->snapshot);
		G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
		gt_text_replace(&feed->news.message, message);
		announce(feed);
	}
	gt_scene_release(chore->scene);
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
	feed->chores = g_thread_pool_new(do_chore, feed, 1, TRUE, NULL);
	g_thread_unref(g_thread_new("capture", capture_for_ever, feed));
	g_thread_unref(g_thread_new("pulse", beat_for_ever, feed));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return feed;
}

int gt_feed_descriptor(const struct gt_feed *feed)
{
	return feed->descriptor;
}

struct gt_news gt_feed_news(struct gt_feed *feed)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	struct gt_news news = feed->news;
	eventfd_read(feed->descriptor, &(eventfd_t){ 0 });
	feed->news = (struct gt_news){ .is_live = news.is_live, .is_capturing = news.is_capturing };
	return news;
}

void gt_feed_aim(struct gt_feed *feed, char *const *targets)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	g_strfreev(feed->targets);
	feed->targets = g_strdupv((char **)targets);
	feed->aim++;
	feed->captures = 0;
	feed->is_over = feed->was_hung = false;
	feed->news.is_live = are_live(targets);
	gt_feed_release(feed, g_steal_pointer(&feed->news.scene));
	g_clear_pointer(&feed->news.failure, g_free);
	g_cond_broadcast(&feed->bell);
}

void gt_feed_pace(struct gt_feed *feed, int64_t interval_ns)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	feed->interval_ns = interval_ns;
	g_cond_broadcast(&feed->bell);
}

void gt_feed_refresh(struct gt_feed *feed)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
	feed->is_asked = true;
	g_cond_broadcast(&feed->bell);
}

static void add_chore(struct gt_feed *feed, struct chore chore)
{
	if (chore.scene && feed->chores)
		g_thread_pool_push(feed->chores, g_memdup2(&chore, sizeof chore), NULL);
}

void gt_feed_save(struct gt_feed *feed, struct gt_scene *scene)
{
	add_chore(feed, (struct chore){ g_atomic_rc_box_acquire(scene), true });
}

void gt_feed_release(struct gt_feed *feed, struct gt_scene *scene)
{
	add_chore(feed, (struct chore){ scene, false });
}

void gt_feed_finish(struct gt_feed *feed)
{
	g_mutex_lock(&feed->lock);
	GThreadPool *chores = g_steal_pointer(&feed->chores);
	g_mutex_unlock(&feed->lock);
	g_thread_pool_free(chores, FALSE, TRUE);
}
