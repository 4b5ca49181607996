#include "runtime/tensorflow/servers.h"

#include "common/freestanding/layout/rtti.h"
#include "common/freestanding/tensorflow/cluster.h"
#include "graphtop/runtime.h"
#include "runtime/tensorflow/memory.h"

#define SERVER_REACH (128 * GT_WORD)

static void add_member(const char *task, const char *address, void *unused)
{
	(void)unused;
	gt_rt_add_member(task, address);
}

static bool read_cluster(uint64_t server, struct gt_string *job)
{
	for (uint64_t at = server; at < server + SERVER_REACH; at += GT_WORD)
		if (gt_rtti_is_a(&gt_tfprobe_memory, at, "N10tensorflow9ServerDefE"))
			return gt_tf_server_def_read(&gt_tfprobe_memory, at, add_member, NULL, job);
	return false;
}

/* The server's master has a vector of the local devices. */
static bool read_task(uint64_t server, const char *job, struct gt_string *task)
{
	for (uint64_t at = server; at < server + SERVER_REACH; at += GT_WORD) {
		uint64_t first =
			gt_peek_word(&gt_tfprobe_memory, gt_peek_word(&gt_tfprobe_memory, at));
		if (gt_rtti_is_a(&gt_tfprobe_memory, first, "N10tensorflow11LocalDeviceE") &&
		    gt_tf_device_task(&gt_tfprobe_memory, first, job, task))
			return true;
	}
	return false;
}

void gt_tfprobe_describe_server(uint64_t server)
{
	struct gt_string job, task;
	if (read_cluster(server, &job) && read_task(server, job.text, &task))
		gt_rt_identify(NULL, task.text);
	else
		gt_rt_add_gap("this process's task and cluster",
			      "the probe does not understand this build's server",
			      "read the process with permission to trace it");
}
