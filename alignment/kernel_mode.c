#include "alignment/kernel_mode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/process/procfs.h"

#define MODE_FILE "/proc/cpu/alignment"

struct gt_strict_mode {
	int channel;
	pid_t restorer;
};

struct gt_alignment_state gt_alignment_state_read(void)
{
	g_autofree char *text = gt_proc_read("cpu/alignment");
	if (!text)
		return (struct gt_alignment_state){ GT_ABSENT, 0 };
	return (struct gt_alignment_state){ (int)strtol(gt_proc_field(text, "User faults"), NULL,
							10),
					    strtoll(gt_proc_field(text, "User"), NULL, 10) };
}

/* A child process changes the mode. It restores the mode when the socket closes, even if we are
 * killed. */
static _Noreturn void serve_mode_changes(int channel, int file, char before)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	// With a name of its own, this process survives `pkill aligntrap`.
	prctl(PR_SET_NAME, "alignment-mode");
	for (bool on; read(channel, &on, 1) == 1;) {
		char mode = (char)(on ? '0' + GT_MODE_SIGNAL : before);
		if (write(file, &mode, 1) != 1 || write(channel, &on, 1) != 1)
			break;
	}
	_exit(write(file, &before, 1) != 1);
}

struct gt_strict_mode *gt_strict_mode_new(GError **error)
{
	gt_autofd int file = open(MODE_FILE, O_WRONLY | O_CLOEXEC);
	if (file < 0 || flock(file, LOCK_EX | LOCK_NB) != 0) {
		gt_fail(error, GT_ERROR_DENIED, "cannot change " MODE_FILE ": %s",
			errno == EWOULDBLOCK ? "another aligntrap has changed it"
			: errno == EACCES    ? "only root may"
					     : g_strerror(errno));
		return NULL;
	}
	char before = (char)('0' + gt_alignment_state_read().mode);
	int ends[2] = { -1, -1 };
	pid_t restorer =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
	if (restorer == 0) {
		close(ends[1]);
		serve_mode_changes(ends[0], file, before);
	}
	close(ends[0]);
	g_autoptr(gt_strict_mode) strict = g_new(struct gt_strict_mode, 1);
	*strict = (struct gt_strict_mode){ ends[1], restorer };
	if (restorer > 0)
		return g_steal_pointer(&strict);
	gt_fail(error, GT_ERROR_IO, "cannot start the process that restores " MODE_FILE);
	return NULL;
}

bool gt_strict_mode_set(struct gt_strict_mode *strict, bool on, GError **error)
{
	return (send(strict->channel, &on, 1, MSG_NOSIGNAL) == 1 &&
		read(strict->channel, &on, 1) == 1) ||
	       gt_fail(error, GT_ERROR_IO, "cannot write to " MODE_FILE);
}

void gt_strict_mode_free(struct gt_strict_mode *strict)
{
	if (!strict)
		return;
	close(strict->channel);
	if (strict->restorer > 0)
		waitpid(strict->restorer, NULL, 0);
	g_free(strict);
}
