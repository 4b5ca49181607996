/* This process's task and the addresses of the others, from the server's ServerDef. */
#include "common/tensorflow/cluster.h"

#include <string.h>

#include "inspector/decode/tensorflow/decoder.h"

static void add_member(const char *task, const char *address, void *process)
{
	struct gt_member *member = gt_process_add_member(process);
	member->task = g_strdup(task);
	member->address = g_strdup(address);
}

static char *find_task(const struct gt_tf_decoder *decoder, const char *job)
{
	const GArray *devices = decoder->objects[GT_TF_LOCAL_DEVICE];
	struct gt_string task;
	for (unsigned i = 0; i < devices->len; i++)
		if (gt_tf_device_task(decoder->peek, gt_tf_address_at(devices, i), job, &task))
			return g_strdup(task.text);
	return NULL;
}

static int compare_members(const void *a, const void *b)
{
	return strverscmp((*(struct gt_member *const *)a)->task,
			  (*(struct gt_member *const *)b)->task);
}

void gt_tf_decode_cluster(struct gt_tf_decoder *decoder)
{
	const GArray *server_defs = decoder->objects[GT_TF_SERVER_DEF];
	struct gt_process *process = decoder->look->process;
	struct gt_string job;
	for (unsigned i = 0; i < server_defs->len; i++)
		if (gt_tf_server_def_read(decoder->peek, gt_tf_address_at(server_defs, i),
					  add_member, process, &job)) {
			g_ptr_array_sort(process->members, compare_members);
			process->task = find_task(decoder, job.text);
			return;
		}
}
