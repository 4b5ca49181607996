#include "common/process/stop.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "common/process/denial.h"
#include "common/process/procfs.h"

#define DEADLINE_NS GT_SECOND
enum {
	POLL_US = 20,
	SEIZE_ATTEMPTS = 20,
	SEIZE_PAUSE_US = 5000
};

struct stop {
	int pid, tid;
	void (*while_stopped)(void *data);
	void *data;
	GError **error;
	bool was_group_stopped;
};

static bool fail_gone(const struct stop *stop)
{
	return gt_fail(stop->error, GT_ERROR_GONE, "thread %d has exited", stop->tid);
}

static bool wait_for_stop(const struct stop *stop, siginfo_t *event)
{
	// WNOWAIT leaves an intercepted signal with the kernel, which delivers it should we die.
	for (int64_t deadline = gt_now_ns() + DEADLINE_NS; gt_now_ns() < deadline;
	     g_usleep(POLL_US)) {
		event->si_pid = 0;
		if (waitid(P_PID, (id_t)stop->tid, event,
			   WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
			return fail_gone(stop);
		// gVisor's waitid() reports a stop as if it were a death, so ask ptrace for the
		// cause.
		if (event->si_pid)
			return ptrace(PTRACE_GETSIGINFO, stop->tid, NULL, event) == 0 ||
			       fail_gone(stop);
	}
	return gt_fail(stop->error, GT_ERROR_IO, "thread %d is held in the kernel and did not stop",
		       stop->tid);
}

/* A thread has one tracer at a time, and a profiler or another graphtop soon lets go. */
static bool seize(int tid)
{
	for (int attempt = 1; ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0; attempt++) {
		if (errno != EPERM || attempt == SEIZE_ATTEMPTS)
			return false;
		g_usleep(SEIZE_PAUSE_US);
	}
	return true;
}

static bool stop_and_release(struct stop *stop)
{
	if (!seize(stop->tid)) {
		struct gt_proc_stat stat;
		if (errno == ESRCH || !gt_proc_stat(stop->pid, stop->tid, &stat) ||
		    stat.state == 'Z' || stat.state == 'X')
			return fail_gone(stop);
		struct gt_denial denial;
		gt_denial_read(stop->tid, &denial);
		denial.pid = stop->pid;
		return gt_denial_explain(&denial, stop->error);
	}
	siginfo_t event = { 0 };
	ptrace(PTRACE_INTERRUPT, stop->tid, NULL, NULL);
	if (!wait_for_stop(stop, &event))
		return false;
	stop->while_stopped(stop->data);

	bool is_our_stop = event.si_code >> 8 == PTRACE_EVENT_STOP;
	int signal_number = event.si_signo;
	stop->was_group_stopped = is_our_stop && signal_number != SIGTRAP;
	ptrace(PTRACE_DETACH, stop->tid, NULL, (void *)(intptr_t)(is_our_stop ? 0 : signal_number));
	return true;
}

static void *trace(void *stop)
{
	return stop_and_release(stop) ? stop : NULL;
}

/* Detaching wakes a stopped thread for an instant, in which it would look as if it ran. */
static void wait_until_stopped_again(const struct stop *stop)
{
	struct gt_proc_stat stat;
	int64_t deadline = gt_now_ns() + DEADLINE_NS;
	while (gt_proc_stat(stop->pid, stop->tid, &stat) && stat.state == 'R' &&
	       gt_now_ns() < deadline)
		g_usleep(POLL_US);
}

bool gt_stop_thread(int pid, int tid, void (*while_stopped)(void *data), void *data, GError **error)
{
	// Being suspended now would keep the target stopped too.
	sigset_t suspensions, before;
	sigemptyset(&suspensions);
	sigaddset(&suspensions, SIGTSTP);
	sigaddset(&suspensions, SIGTTIN);
	sigaddset(&suspensions, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &suspensions, &before);

	// A thread that never stopped cannot be detached; only its tracer's exit releases it.
	struct stop stop = { pid, tid, while_stopped, data, error, false };
	bool stopped = g_thread_join(g_thread_new("tracer", trace, &stop)) != NULL;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (stop.was_group_stopped)
		wait_until_stopped_again(&stop);
	return stopped;
}
