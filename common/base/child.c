#include "common/base/child.h"

#include <glib-unix.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
	KEPT_OUTPUT_BYTES = 64 << 10,
	POLL_MS = 20
};

static void prepare(void *data)
{
	const struct gt_child *child = data;
	if (child->prepare)
		child->prepare();
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
}

/* Whether anything came. */
static bool collect(int fd, GString *output, int wait_ms)
{
	char block[4096];
	ssize_t length = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, wait_ms) > 0
				 ? read(fd, block, sizeof block)
				 : 0;
	for (ssize_t i = 0; i < length; i++)
		g_string_append_c(output, block[i] ? block[i] : ' ');
	if (output->len > (size_t)2 * KEPT_OUTPUT_BYTES)
		g_string_erase(output, 0, KEPT_OUTPUT_BYTES);
	return length > 0;
}

/* It is not reaped, so that its process group cannot become another's. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };
	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

bool gt_child_run(struct gt_child *child, GError **error)
{
	int ends[2];
	if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
		return false;
	gt_autofd int reader = ends[0];
	gt_autofd int writer = ends[1];
	GPid pid;
	if (!g_spawn_async_with_fds(child->directory, child->command, child->environment,
				    G_SPAWN_DO_NOT_REAP_CHILD, prepare, child, &pid, -1, writer,
				    writer, error))
		return false;

	GString *output = g_string_new(NULL);
	int64_t deadline_ns = gt_now_ns() + child->limit_ns;
	while (!has_ended(pid) && !(child->timed_out = gt_now_ns() > deadline_ns))
		collect(reader, output, POLL_MS);
	kill(-pid, SIGKILL);
	waitpid(pid, &child->status, 0);
	for (int blocks = 0; blocks < 256 && collect(reader, output, 0); blocks++)
		;
	child->output = g_string_free(output, FALSE);
	return true;
}

void gt_child_clear(struct gt_child *child)
{
	g_clear_pointer(&child->output, g_free);
}

char *gt_child_describe_status(int status)
{
	if (!WIFSIGNALED(status))
		return g_strdup_printf("exited with status %d", WEXITSTATUS(status));
	const char *name = sigabbrev_np(WTERMSIG(status));
	return name ? g_strconcat("died of SIG", name, NULL)
		    : g_strdup_printf("died of signal %d", WTERMSIG(status));
}

char *gt_child_last_lines(const char *output, unsigned count)
{
	g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
	GString *text = g_string_new(NULL);
	for (unsigned i = g_strv_length(lines); i-- > 0 && count > 0;)
		if (*g_strstrip(lines[i])) {
			g_string_prepend(text, text->len ? " | " : "");
			g_string_prepend(text, lines[i]);
			count--;
		}
	return g_string_free(text, FALSE);
}
