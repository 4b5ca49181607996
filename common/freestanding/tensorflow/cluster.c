#include "common/freestanding/tensorflow/cluster.h"

#include <stdio.h>
#include <string.h>

#include "common/freestanding/glob.h"
#include "common/freestanding/layout/protobuf.h"
#include "common/freestanding/layout/rtti.h"

#define DEVICE_REACH (64 * GT_WORD)
#define MESSAGE_REACH (12 * GT_WORD)

bool gt_tf_device_name(const struct gt_peek *peek, uint64_t device, struct gt_string *ret)
{
	for (uint64_t at = device + GT_WORD; at < device + DEVICE_REACH; at += GT_WORD)
		if (gt_rtti_is_a(peek, at, "N10tensorflow16DeviceAttributesE"))
			return gt_protobuf_first_string(peek, at, ret) != 0;
	return false;
}

size_t gt_tf_task_length(const char *device)
{
	const char *task = GT_MATCHES(device, "/job:*") ? strstr(device, "/task:") : NULL;
	return task ? (size_t)(task - device) + 1 + strcspn(task + 1, "/") : 0;
}

bool gt_tf_device_task(const struct gt_peek *peek, uint64_t device, const char *job,
		       struct gt_string *ret)
{
	size_t length = gt_tf_device_name(peek, device, ret) ? gt_tf_task_length(ret->text) : 0;
	const char *its_job = ret->text + strlen("/job:");
	ret->text[length] = '\0';
	return length && strncmp(its_job, job, strlen(job)) == 0 && its_job[strlen(job)] == '/';
}

static uint64_t measure_task(const struct gt_peek *peek, uint64_t pair)
{
	struct gt_string address;
	int32_t index = gt_peek_int(peek, pair);
	if (index < 0 || index >= GT_MAX_MAP_ENTRIES ||
	    !gt_string_read(peek, pair + GT_WORD, &address) || !address.text[0])
		return 0;
	return GT_WORD + address.footprint;
}

struct visit {
	gt_tf_task_visitor visitor;
	void *data;
	struct gt_string job;
	unsigned tasks;
};

static void visit_task(const struct gt_peek *peek, uint64_t pair, void *data)
{
	struct visit *visit = data;
	struct gt_string address;
	char task[2 * GT_MAX_NAME_BYTES];
	gt_string_read(peek, pair + GT_WORD, &address);
	(void)snprintf(task, sizeof task, "/job:%s/replica:0/task:%d", visit->job.text,
		       gt_peek_int(peek, pair));
	visit->visitor(task, address.text, visit->data);
	visit->tasks++;
}

static void visit_job(const struct gt_peek *peek, uint64_t job_def, void *data)
{
	struct visit *visit = data;
	struct gt_map_reader reader = { measure_task, visit_task, visit };
	uint64_t name = gt_protobuf_first_string(peek, job_def, &visit->job);
	gt_protobuf_map(peek, job_def + 2 * GT_WORD, name, &reader);
}

/* A ServerDef has {job name, protocol, cluster}. */
bool gt_tf_server_def_read(const struct gt_peek *peek, uint64_t server_def,
			   gt_tf_task_visitor visit, void *data, struct gt_string *job)
{
	for (uint64_t at = server_def + 4 * GT_WORD; at < server_def + MESSAGE_REACH;
	     at += GT_WORD) {
		uint64_t cluster_def = gt_peek_word(peek, at);
		if (gt_rtti_is_a(peek, cluster_def, "N10tensorflow10ClusterDefE") &&
		    gt_protobuf_string(peek, at - 2 * GT_WORD, job)) {
			struct visit state = { visit, data, .tasks = 0 };
			gt_protobuf_messages(peek, cluster_def, "N10tensorflow6JobDefE", visit_job,
					     &state);
			return state.tasks > 0;
		}
	}
	return false;
}
