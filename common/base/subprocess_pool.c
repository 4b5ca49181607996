#include "common/base/subprocess_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/freestanding/limits.h"

enum {
	POLL_MS = 20,
	STREAMS = 2,
	MOST_LAST_BLOCKS = 64,
};

/* The time between SIGTERM and SIGKILL. srun needs it to cancel its step. */
#define GRACE_NS (2 * GT_SECOND)

struct member {
	void *data;
	GPid pid;
	int fds[STREAMS]; /**< Standard output and error; -1 once closed. */
	GString *lines[STREAMS];
};

struct gt_subprocess_pool {
	const struct gt_subprocess_listener *listener; /**< NULL while the pool is being freed. */
	GPtrArray *running;
};

struct gt_subprocess_pool *gt_subprocess_pool_new(const struct gt_subprocess_listener *listener)
{
	struct gt_subprocess_pool *pool = g_new(struct gt_subprocess_pool, 1);
	*pool = (struct gt_subprocess_pool){ listener, g_ptr_array_new() };
	return pool;
}

static void prepare(void *data)
{
	const struct gt_subprocess *program = data;
	if (program->prepare)
		program->prepare();
	setsid();
	prctl(PR_SET_PDEATHSIG, program->orphan_signal);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
}

bool gt_subprocess_pool_start(struct gt_subprocess_pool *pool, struct gt_subprocess program,
			      void *data, GError **error)
{
	int out[2] = { -1, -1 }, err[2] = { -1, -1 };
	bool is_merged = pool->listener->on_bytes != NULL;
	GSpawnFlags flags =
		G_SPAWN_DO_NOT_REAP_CHILD | (program.searches_path ? G_SPAWN_SEARCH_PATH : 0);
	GPid pid;
	bool has_started =
		g_unix_open_pipe(out, FD_CLOEXEC, error) &&
		(is_merged || g_unix_open_pipe(err, FD_CLOEXEC, error)) &&
		g_spawn_async_with_fds(program.directory, program.command, program.environment,
				       flags, prepare, &program, &pid, -1, out[1],
				       is_merged ? out[1] : err[1], error);
	gt_close_guard(&out[1]);
	gt_close_guard(&err[1]);
	if (!has_started) {
		gt_close_guard(&out[0]);
		gt_close_guard(&err[0]);
		return false;
	}
	struct member member = { .data = data, .pid = pid, .fds = { out[0], err[0] } };
	for (int i = 0; i < STREAMS; i++) {
		member.lines[i] = g_string_new(NULL);
		if (member.fds[i] >= 0)
			fcntl(member.fds[i], F_SETFL, O_NONBLOCK);
	}
	g_ptr_array_add(pool->running, g_memdup2(&member, sizeof member));
	return true;
}

unsigned gt_subprocess_pool_running(const struct gt_subprocess_pool *pool)
{
	return pool->running->len;
}

static void pass_line(const struct gt_subprocess_pool *pool, struct member *member, int stream)
{
	GString *line = member->lines[stream];
	if (pool->listener && line->len)
		pool->listener->on_line(member->data, stream == 1, line->str);
	g_string_truncate(line, 0);
}

static void split_lines(const struct gt_subprocess_pool *pool, struct member *member, int stream,
			const char *at, const char *end)
{
	while (at < end) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		g_string_append_len(member->lines[stream], at, (newline ? newline : end) - at);
		if (newline || member->lines[stream]->len > GT_MAX_LINE_BYTES)
			pass_line(pool, member, stream);
		at = newline ? newline + 1 : end;
	}
}

/* Returns whether there was anything to read. */
static bool read_block(const struct gt_subprocess_pool *pool, struct member *member, int stream)
{
	char block[1 << 16];
	ssize_t length =
		member->fds[stream] < 0 ? -1 : read(member->fds[stream], block, sizeof block);
	if (length == 0) {
		close(member->fds[stream]);
		member->fds[stream] = -1;
	}
	if (length <= 0)
		return false;
	if (pool->listener && pool->listener->on_bytes)
		pool->listener->on_bytes(member->data, block, (size_t)length);
	else
		split_lines(pool, member, stream, block, block + length);
	return true;
}

/* The process is not reaped here, so its group's id cannot be reused before we kill the group. */
static bool has_ended(const struct member *member)
{
	siginfo_t info = { 0 };
	return waitid(P_PID, (id_t)member->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       info.si_pid;
}

static void finish(const struct gt_subprocess_pool *pool, struct member *member)
{
	int status = 0;
	kill(-member->pid, SIGKILL);
	(void)TEMP_FAILURE_RETRY(waitpid(member->pid, &status, 0));
	for (int i = 0; i < STREAMS; i++) {
		// A shared ssh connection may keep the pipe open for ever.
		for (int blocks = 0; blocks < MOST_LAST_BLOCKS && read_block(pool, member, i);)
			blocks++;
		pass_line(pool, member, i);
		gt_close_guard(&member->fds[i]);
		g_string_free(member->lines[i], TRUE);
	}
	if (pool->listener)
		pool->listener->on_exit(member->data, status);
	g_free(member);
}

void gt_subprocess_pool_poll(struct gt_subprocess_pool *pool)
{
	unsigned count = pool->running->len * STREAMS;
	g_autofree struct pollfd *polled = g_new(struct pollfd, count);
	for (unsigned i = 0; i < count; i++) {
		const struct member *member = pool->running->pdata[i / STREAMS];
		polled[i] = (struct pollfd){ member->fds[i % STREAMS], POLLIN, 0 };
	}
	poll(polled, count, POLL_MS);
	for (unsigned i = 0; i < count; i++)
		if (polled[i].revents)
			read_block(pool, pool->running->pdata[i / STREAMS], (int)(i % STREAMS));
	for (unsigned i = pool->running->len; i-- > 0;)
		if (has_ended(pool->running->pdata[i]))
			finish(pool, g_ptr_array_remove_index(pool->running, i));
}

void gt_subprocess_pool_kill(struct gt_subprocess_pool *pool)
{
	while (pool->running->len)
		finish(pool, g_ptr_array_remove_index(pool->running, pool->running->len - 1));
}

void gt_subprocess_pool_free(struct gt_subprocess_pool *pool)
{
	if (!pool)
		return;
	pool->listener = NULL;
	gt_each(struct member, member, pool->running)
		kill(-member->pid, SIGTERM);
	for (int64_t end_ns = gt_now_ns() + GRACE_NS; pool->running->len && gt_now_ns() < end_ns;)
		gt_subprocess_pool_poll(pool);
	gt_subprocess_pool_kill(pool);
	g_ptr_array_unref(pool->running);
	g_free(pool);
}
