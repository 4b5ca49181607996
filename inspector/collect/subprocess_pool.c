#include "inspector/collect/subprocess_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/freestanding/limits.h"

enum {
	MOMENT_MS = 20,
	STREAMS = 2,
	MOST_LAST_BLOCKS = 64,
};

/* srun has to be given the time to cancel its step. */
#define GRACE_NS (2 * GT_SECOND)

struct errand {
	void *subject;
	GPid pid;
	int fds[STREAMS]; /**< Output and error; -1 once closed. */
	GString *lines[STREAMS];
};

struct gt_subprocess_pool {
	const struct gt_subprocess_listener *listener; /**< NULL while they are being ended. */
	GPtrArray *running;
};

struct gt_subprocess_pool *gt_subprocess_pool_new(const struct gt_subprocess_listener *listener)
{
	struct gt_subprocess_pool *errands = g_new(struct gt_subprocess_pool, 1);
	*errands = (struct gt_subprocess_pool){ listener, g_ptr_array_new() };
	return errands;
}

static void prepare(void *unused)
{
	(void)unused;
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
}

bool gt_subprocess_pool_start(struct gt_subprocess_pool *errands, char **command, void *subject,
			      GError **error)
{
	struct errand errand = { .subject = subject };
	if (!g_spawn_async_with_pipes(
		    NULL, command, NULL,
		    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
		    prepare, NULL, &errand.pid, NULL, &errand.fds[0], &errand.fds[1], error))
		return false;
	for (int i = 0; i < STREAMS; i++) {
		errand.lines[i] = g_string_new(NULL);
		fcntl(errand.fds[i], F_SETFL, O_NONBLOCK);
	}
	g_ptr_array_add(errands->running, g_memdup2(&errand, sizeof errand));
	return true;
}

unsigned gt_subprocess_pool_running(const struct gt_subprocess_pool *errands)
{
	return errands->running->len;
}

static void pass_line(const struct gt_subprocess_pool *errands, struct errand *errand, int stream)
{
	GString *line = errand->lines[stream];
	if (errands->listener && line->len)
		errands->listener->hears(errand->subject, stream == 1, line->str);
	g_string_truncate(line, 0);
}

/* Whether anything came. */
static bool read_block(const struct gt_subprocess_pool *errands, struct errand *errand, int stream)
{
	char block[1 << 16];
	ssize_t length = read(errand->fds[stream], block, sizeof block);
	if (length == 0) {
		close(errand->fds[stream]);
		errand->fds[stream] = -1;
	}
	for (const char *at = block, *end = block + MAX(length, 0); at < end;) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		g_string_append_len(errand->lines[stream], at, (newline ? newline : end) - at);
		if (newline || errand->lines[stream]->len > GT_MAX_LINE_BYTES)
			pass_line(errands, errand, stream);
		at = newline ? newline + 1 : end;
	}
	return length > 0;
}

/* It is not reaped, so that its process group cannot become another's. */
static bool has_ended(const struct errand *errand)
{
	siginfo_t info = { 0 };
	return waitid(P_PID, (id_t)errand->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       info.si_pid;
}

static void finish(const struct gt_subprocess_pool *errands, struct errand *errand)
{
	int status = 0;
	kill(-errand->pid, SIGKILL);
	(void)TEMP_FAILURE_RETRY(waitpid(errand->pid, &status, 0));
	for (int i = 0; i < STREAMS; i++) {
		// A shared ssh connection may keep the pipe open for ever.
		for (int blocks = 0; blocks < MOST_LAST_BLOCKS && read_block(errands, errand, i);)
			blocks++;
		pass_line(errands, errand, i);
		gt_close_guard(&errand->fds[i]);
		g_string_free(errand->lines[i], TRUE);
	}
	if (errands->listener)
		errands->listener->ends(errand->subject, status);
	g_free(errand);
}

void gt_subprocess_pool_attend(struct gt_subprocess_pool *errands)
{
	unsigned count = errands->running->len * STREAMS;
	g_autofree struct pollfd *polled = g_new(struct pollfd, count);
	for (unsigned i = 0; i < count; i++) {
		const struct errand *errand = errands->running->pdata[i / STREAMS];
		polled[i] = (struct pollfd){ errand->fds[i % STREAMS], POLLIN, 0 };
	}
	poll(polled, count, MOMENT_MS);
	for (unsigned i = 0; i < count; i++)
		if (polled[i].revents)
			read_block(errands, errands->running->pdata[i / STREAMS],
				   (int)(i % STREAMS));
	for (unsigned i = errands->running->len; i-- > 0;)
		if (has_ended(errands->running->pdata[i]))
			finish(errands, g_ptr_array_remove_index(errands->running, i));
}

void gt_subprocess_pool_free(struct gt_subprocess_pool *errands)
{
	if (!errands)
		return;
	errands->listener = NULL;
	gt_each(struct errand, errand, errands->running)
		kill(-errand->pid, SIGTERM);
	for (int64_t end_ns = gt_now_ns() + GRACE_NS;
	     errands->running->len && gt_now_ns() < end_ns;)
		gt_subprocess_pool_attend(errands);
	gt_each(struct errand, errand, errands->running)
		finish(errands, errand);
	g_ptr_array_unref(errands->running);
	g_free(errands);
}
