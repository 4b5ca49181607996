/* A last look that meets a child of this test in the instant that it is awake. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inspector/source/capture.h"
#include "tests/unit/support.h"

struct child {
	int pid;
	int orders[2], answers[2];
};

/* It reads how long to compute, for ever. */
static _Noreturn void serve(const struct child *child)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int64_t ns; read(child->orders[0], &ns, sizeof ns) == sizeof ns;) {
		int64_t end = gt_now_ns() + ns;
		if (write(child->answers[1], "", 1) != 1)
			break;
		while (gt_now_ns() < end)
			;
	}
	_exit(1);
}

static void order(const struct child *child, int64_t ns)
{
	char answer;
	assert_int_equal(write(child->orders[1], &ns, sizeof ns), sizeof ns);
	assert_int_equal(read(child->answers[0], &answer, 1), 1);
}

static bool wake_at_the_end(int64_t until_ns, void *child)
{
	g_usleep((gulong)MAX(until_ns - gt_now_ns(), 0) / 1000);
	order(child, 15 * GT_MILLISECOND);
	return true;
}

static bool wake_at_the_start(int64_t until_ns, void *child)
{
	order(child, 300 * GT_SECOND);
	g_usleep((gulong)MAX(until_ns - gt_now_ns(), 0) / 1000);
	return true;
}

static enum gt_wait_kind wait_seen_after(bool (*pause)(int64_t until_ns, void *data))
{
	struct child child;
	assert_int_equal(pipe(child.orders), 0);
	assert_int_equal(pipe(child.answers), 0);
	child.pid = fork();
	assert_true(child.pid >= 0);
	if (!child.pid)
		serve(&child);
	order(&child, 0);

	struct gt_capture_options options = { .watch_ns = 2 * GT_SECOND,
					      .depth = GT_DEPTH_THREADS,
					      .pause = pause,
					      .pause_data = &child };
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int64_t));
	gt_number_add(pids, child.pid);
	bool has_looked = gt_capture(snapshot, pids, &options, NULL);
	kill(child.pid, SIGKILL);
	waitpid(child.pid, NULL, 0);
	assert_true(has_looked);
	assert_int_equal(snapshot->processes->len, 1);
	const struct gt_thread *thread =
		gt_process_thread(snapshot->processes->pdata[0], child.pid);
	assert_true(thread->wakeups > 0 || thread->cpu_ns > 0);
	return thread->wait;
}

TEST(a_poller_is_shown_in_its_wait)
{
	assert_int_equal(wait_seen_after(wake_at_the_end), GT_WAIT_PIPE_READ);
}

TEST(a_thread_that_computes_is_shown_running)
{
	assert_int_equal(wait_seen_after(wake_at_the_start), GT_WAIT_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_poller_is_shown_in_its_wait),
		cmocka_unit_test(a_thread_that_computes_is_shown_running),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
