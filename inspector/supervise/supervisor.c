#include "inspector/supervise/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/process/process_tree.h"

enum {
	TICK_MS = 100
};
#define GRACE_NS (5 * GT_SECOND)

bool gt_supervisor_start(struct gt_supervisor *supervisor, struct gt_supervised *supervised,
			 gt_supervisor_exec *exec, char **command, char **environment,
			 GError **error)
{
	static const int handled[] = { SIGCHLD, SIGHUP,	 SIGINT,  SIGQUIT,
				       SIGTERM, SIGALRM, SIGUSR1, SIGUSR2 };
	sigset_t signals, before;
	sigemptyset(&signals);
	for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
		sigaddset(&signals, handled[i]);
	sigprocmask(SIG_BLOCK, &signals, &before);
	(void)signal(SIGCHLD, SIG_DFL);
	// Orphans stay our descendants, so that they can be read, and ended with the rest.
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	*supervisor = (struct gt_supervisor){ .signals = signalfd(-1, &signals, SFD_CLOEXEC),
					      .supervised = supervised };
	supervisor->child = supervisor->signals < 0 ? -1 : fork();
	if (supervisor->child == 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		_exit(exec(command, environment));
	}
	return supervisor->child > 0 ||
	       gt_fail(error, GT_ERROR_IO, "cannot start %s: %s", command[0], g_strerror(errno));
}

static void reap(struct gt_supervisor *supervisor)
{
	int status;
	for (int pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		if (pid == supervisor->child) {
			supervisor->has_exited = true;
			supervisor->wait_status = status;
		}
}

static void handle_signal(struct gt_supervisor *supervisor)
{
	struct signalfd_siginfo info;
	if (read(supervisor->signals, &info, sizeof info) != sizeof info)
		return;
	// The terminal sends Ctrl-C to the command as well; a second one would abort its clean-up.
	bool is_typed = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
	if (info.ssi_signo == SIGCHLD)
		reap(supervisor);
	else if (!is_typed)
		kill(supervisor->child, (int)info.ssi_signo);
}

bool gt_supervisor_stays_quiet(struct gt_supervisor *supervisor, int64_t duration_ns)
{
	uint64_t progress = supervisor->progress;
	int64_t quiet_ns = 0;
	do {
		struct pollfd polled[] = { { supervisor->signals, POLLIN, 0 },
					   { supervisor->supervised->fd, POLLIN, 0 } };
		int64_t before_ns = gt_now_ns();
		poll(polled, G_N_ELEMENTS(polled),
		     (int)CLAMP((duration_ns - quiet_ns) / GT_MILLISECOND + 1, 0, TICK_MS));
		if (polled[0].revents)
			handle_signal(supervisor);
		supervisor->progress = gt_supervised_update(supervisor->supervised);
		if (supervisor->has_exited || supervisor->progress != progress)
			return false;
		// If the job was suspended together with us, that time must not count as quiet.
		quiet_ns += MIN(gt_now_ns() - before_ns, GT_SECOND);
	} while (quiet_ns < duration_ns);
	return true;
}

GArray *gt_supervisor_descendants(void)
{
	g_autoptr(gt_process_tree) tree = gt_process_tree_new();
	return gt_process_tree_descendants(tree, getpid());
}

static unsigned signal_job(struct gt_supervisor *supervisor, int number)
{
	reap(supervisor);
	g_autoptr(GArray) pids = gt_supervisor_descendants();
	for (unsigned i = 0; i < pids->len; i++)
		kill((int)gt_number_at(pids, i), number);
	return pids->len;
}

static void signal_until_gone(struct gt_supervisor *supervisor, int number)
{
	int64_t deadline_ns = gt_now_ns() + GRACE_NS;
	while (signal_job(supervisor, number) && gt_now_ns() < deadline_ns)
		poll(NULL, 0, TICK_MS);
}

void gt_supervisor_end_job(struct gt_supervisor *supervisor)
{
	signal_job(supervisor, SIGTERM);
	signal_job(supervisor, SIGCONT);
	signal_until_gone(supervisor, 0);
	signal_until_gone(supervisor, SIGKILL);
}
