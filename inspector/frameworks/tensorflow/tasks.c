#include <string.h>

#include "inspector/frameworks/tensorflow/decoder.h"

/* A task is "/job:worker/replica:0/task:3", where the replica is optional. */
bool gt_tf_parse_task(const char *task, struct gt_task_id *ret)
{
	const char *index = g_str_has_prefix(task, "/job:") ? strstr(task, "/task:") : NULL;
	if (!index)
		return false;
	const char *start = task + strlen("/job:");
	g_autofree char *job = g_strndup(start, strcspn(start, "/"));
	int64_t number = g_ascii_strtoll(index + strlen("/task:"), NULL, 10);
	*ret = (struct gt_task_id){ g_intern_string(job), CLAMP(number, 0, INT32_MAX),
				    g_str_equal(job, "localhost") };
	return true;
}
