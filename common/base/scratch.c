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

/* The pipe closes however its owner ends. */
static _Noreturn void clean_up_after(int lifeline, const char *path)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	char byte;
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	_exit(nftw(path, remove_entry, 64, FTW_DEPTH | FTW_PHYS));
}

struct gt_scratch *gt_scratch_new(GError **error)
{
	g_autofree char *made = g_dir_make_tmp("graphtop-XXXXXX", error);
	if (!made)
		return NULL;
	g_autofree char *path = realpath(made, NULL);
	int ends[2] = { -1, -1 };
	pid_t janitor = path && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (janitor == 0)
		clean_up_after(ends[0], path);
	if (janitor < 0) {
		gt_fail(error, GT_ERROR_IO, "cannot look after %s: %s", made, g_strerror(errno));
		rmdir(made);
		return NULL;
	}
	close(ends[0]);
	struct gt_scratch *scratch = g_new(struct gt_scratch, 1);
	*scratch = (struct gt_scratch){ g_steal_pointer(&path), ends[1], janitor };
	return scratch;
}

void gt_scratch_free(struct gt_scratch *scratch)
{
	if (!scratch)
		return;
	close(scratch->lifeline);
	waitpid(scratch->janitor, NULL, 0);
	g_free(scratch->path);
	g_free(scratch);
}
