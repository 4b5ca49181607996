#include "inspector/decode/environment.h"

#include <string.h>

#include "common/process/procfs.h"

enum {
	LARGEST_ENVIRONMENT = 1 << 20
};

/* Reading /proc/PID/environ would bring a swapped page back in. */
char **gt_environment_read(const struct gt_target *target)
{
	GPtrArray *variables = g_ptr_array_new();
	struct gt_proc_stat stat = { 0 };
	if (!target->core)
		gt_proc_stat(target->pid, target->live_tid, &stat);
	size_t size = MIN(stat.environment_end - stat.environment_start, LARGEST_ENVIRONMENT);
	g_autofree char *text = g_malloc0(size + 1);
	size = gt_target_copy(target, stat.environment_start, text, size);
	for (const char *at = text; at < text + size; at += strlen(at) + 1)
		g_ptr_array_add(variables, g_strdup(at));
	g_ptr_array_add(variables, NULL);
	return (char **)g_ptr_array_free(variables, FALSE);
}

int64_t gt_environment_number(char **environment, const char *name, int64_t largest)
{
	const char *text = g_environ_getenv(environment, name);
	gint64 number;
	return text && g_ascii_string_to_signed(text, 10, 0, largest, &number, NULL) ? number
										     : GT_ABSENT;
}
