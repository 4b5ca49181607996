#include "common/base/child.h"

#include <string.h>
#include <sys/wait.h>

#include "common/base/subprocess_pool.h"

enum {
	KEPT_OUTPUT_BYTES = 64 << 10
};

struct result {
	GString *output;
	int status;
};

static void keep_output(void *data, const char *bytes, size_t length)
{
	GString *output = ((struct result *)data)->output;
	for (size_t i = 0; i < length; i++)
		g_string_append_c(output, bytes[i] ? bytes[i] : ' ');
	if (output->len > (size_t)2 * KEPT_OUTPUT_BYTES)
		g_string_erase(output, 0, KEPT_OUTPUT_BYTES);
}

static void keep_status(void *data, int status)
{
	((struct result *)data)->status = status;
}

bool gt_child_run(struct gt_child *child, GError **error)
{
	static const struct gt_subprocess_listener listener = { .on_bytes = keep_output,
								.on_exit = keep_status };
	g_autoptr(GString) output = g_string_new(NULL);
	struct result result = { output, 0 };
	g_autoptr(gt_subprocess_pool) pool = gt_subprocess_pool_new(&listener);
	struct gt_subprocess program = { child->command, child->environment, child->directory,
					 .orphan_signal = SIGKILL, .prepare = child->prepare };
	if (!gt_subprocess_pool_start(pool, program, &result, error))
		return false;
	int64_t deadline_ns = gt_now_ns() + child->limit_ns;
	while (gt_subprocess_pool_running(pool) && gt_now_ns() <= deadline_ns)
		gt_subprocess_pool_poll(pool);
	child->timed_out = gt_subprocess_pool_running(pool) > 0;
	gt_subprocess_pool_kill(pool);
	child->status = result.status;
	child->output = g_strdup(output->str);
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
