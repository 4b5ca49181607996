#include "inspector/source/activity.h"

#include <string.h>

#include "common/base/json.h"
#include "common/process/procfs.h"
#include "inspector/source/socket.h"

static int64_t number_in(const json_t *json, const char *key)
{
	const json_t *value = json_object_get(json, key);
	return json_is_integer(value) ? MAX(json_integer_value(value), 0) : GT_ABSENT;
}

struct gt_activity gt_activity_from_kernel(int pid, int64_t start_ticks)
{
	struct gt_activity activity = { gt_now_ns(), .steps = GT_ABSENT, .trouble = GT_ABSENT };
	struct gt_proc_stat stat;
	if (!gt_proc_stat(pid, 0, &stat) || stat.start_ticks != start_ticks)
		return activity;
	// A process whose main thread has exited before the others also shows as a zombie.
	g_autoptr(GArray) tids = strchr("ZX", stat.state) ? gt_proc_numbers("%d/task", pid) : NULL;
	if (tids && tids->len < 2)
		return activity;
	activity.is_alive = true;
	activity.is_stopped = strchr("Tt", stat.state);
	activity.cpu_ns = stat.cpu_ns;
	return activity;
}

struct gt_activity gt_activity_take(int pid, int64_t start_ticks)
{
	struct gt_activity activity = gt_activity_from_kernel(pid, start_ticks);
	if (!activity.is_alive)
		return activity;
	g_autoptr(GString) answer =
		activity.is_stopped ? NULL : gt_client_request(pid, "pulse 1\n", NULL);
	g_autoptr(json_t) json = answer ? json_loadb(answer->str, answer->len, 0, NULL) : NULL;
	activity.steps = number_in(json, number_in(json, "steps") > 0 ? "steps" : "progress");
	activity.trouble = number_in(json, "trouble");
	return activity;
}
