#include "common/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	(void)remove(path);
	return 0;
}

void gt_remove_recursively(const char *path)
{
	(void)nftw(path, remove_entry, 64, FTW_DEPTH | FTW_PHYS);
}

/* Runs in a child. The pipe closes when the parent exits, even if the parent is killed. */
static _Noreturn void remove_when_pipe_closes(int pipe_fd, const char *path)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	dup2(pipe_fd, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	char byte;
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	gt_remove_recursively(path);
	_exit(0);
}

struct gt_scratch *gt_scratch_new(GError **error)
{
	g_autofree char *made = g_dir_make_tmp("graphtop-XXXXXX", error);
	if (!made)
		return NULL;
	g_autofree char *path = realpath(made, NULL);
	int ends[2] = { -1, -1 };
	pid_t cleaner_pid = path && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (cleaner_pid == 0)
		remove_when_pipe_closes(ends[0], path);
	if (cleaner_pid < 0) {
		gt_fail(error, GT_ERROR_IO, "cannot look after %s: %s", made, g_strerror(errno));
		rmdir(made);
		return NULL;
	}
	close(ends[0]);
	struct gt_scratch *scratch = g_new(struct gt_scratch, 1);
	*scratch = (struct gt_scratch){ g_steal_pointer(&path), ends[1], cleaner_pid };
	return scratch;
}

void gt_scratch_free(struct gt_scratch *scratch)
{
	if (!scratch)
		return;
	close(scratch->pipe_fd);
	waitpid(scratch->cleaner_pid, NULL, scratch->is_large ? WNOHANG : 0);
	g_free(scratch->path);
	g_free(scratch);
}
