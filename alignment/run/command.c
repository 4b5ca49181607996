#include "alignment/run/command.h"

#include <errno.h>
#include <sys/socket.h>

void gt_signal_waiter_init(struct gt_signal_waiter *waiter, int64_t limit_ns)
{
	const int quits[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigemptyset(&waiter->watched);
	sigaddset(&waiter->watched, SIGCHLD);
	for (size_t i = 0; i < G_N_ELEMENTS(quits); i++) {
		struct sigaction action;
		sigaction(quits[i], NULL, &action);
		// nohup is obeyed. A shell makes background jobs ignore SIGINT without being asked.
		if (action.sa_handler != SIG_IGN || quits[i] == SIGINT)
			sigaddset(&waiter->watched, quits[i]);
	}
	pthread_sigmask(SIG_BLOCK, &waiter->watched, &waiter->mask_before);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
		  &waiter->child_action_before);
	waiter->deadline_ns = limit_ns ? gt_now_ns() + limit_ns : 0;
}

void gt_signal_waiter_clear(struct gt_signal_waiter *waiter)
{
	// The Ctrl-C that ended the command must not cost the report.
	while (sigtimedwait(&waiter->watched, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigaction(SIGCHLD, &waiter->child_action_before, NULL);
	pthread_sigmask(SIG_SETMASK, &waiter->mask_before, NULL);
}

enum gt_signal_event gt_signal_waiter_wait(struct gt_signal_waiter *waiter, int64_t most_ns,
					   pid_t command)
{
	if (waiter->deadline_ns) {
		int64_t left_ns = waiter->deadline_ns - gt_now_ns();
		if (left_ns <= 0) {
			waiter->deadline_ns = 0;
			return GT_SIGNAL_EVENT_DEADLINE;
		}
		most_ns = MIN(most_ns, left_ns);
	}
	siginfo_t info;
	struct timespec most = { (time_t)(most_ns / GT_SECOND), (long)(most_ns % GT_SECOND) };
	int number = sigtimedwait(&waiter->watched, &info, &most);
	if (number < 0 || number == SIGCHLD)
		return GT_SIGNAL_EVENT_NONE;
	if (!command)
		return GT_SIGNAL_EVENT_QUIT;
	// A signal from the terminal has reached the command already.
	if (info.si_code != SI_KERNEL)
		kill(command, number);
	return GT_SIGNAL_EVENT_NONE;
}

bool gt_held_child_fork(struct gt_held_child *child, const struct gt_signal_waiter *waiter,
			const struct gt_launch *launch, GError **error)
{
	char **words = launch->command;
	int ends[2] = { -1, -1 };
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
	if (pid < 0)
		return gt_fail(error, GT_ERROR_IO, "cannot start %s: %s", *words,
			       g_strerror(errno));
	if (pid == 0) {
		char go;
		close(ends[0]);
		sigaction(SIGCHLD, &waiter->child_action_before, NULL);
		sigprocmask(SIG_SETMASK, &waiter->mask_before, NULL);
		if (launch->prepare)
			launch->prepare();
		if (read(ends[1], &go, 1) == 1)
			execvpe(*words, words, launch->environment);
		int cause = errno;
		send(ends[1], &cause, sizeof cause, MSG_NOSIGNAL);
		_exit(1);
	}
	close(ends[1]);
	*child = (struct gt_held_child){ pid, ends[0], *words };
	return true;
}

void gt_held_child_release(const struct gt_held_child *child)
{
	send(child->channel, "", 1, MSG_NOSIGNAL);
}

bool gt_held_child_finish(const struct gt_held_child *child, GError **error)
{
	int cause;
	bool failed = recv(child->channel, &cause, sizeof cause, MSG_DONTWAIT) == sizeof cause;
	close(child->channel);
	return !failed ||
	       gt_fail(error, GT_ERROR_IO, "cannot run %s: %s", child->name, g_strerror(cause));
}
