/* This process's task and the addresses of the others, from the server's ServerDef. */
#include <string.h>

#include "common/layout/protobuf.h"
#include "common/layout/rtti.h"
#include "inspector/decode/tensorflow/decoder.h"

#define MESSAGE_REACH (12 * GT_WORD)
#define JOB_DEF "N10tensorflow6JobDefE"

char *gt_tf_task_of_device(const char *device)
{
	const char *task =
		device && g_str_has_prefix(device, "/job:") ? strstr(device, "/task:") : NULL;
	return task ? g_strndup(device, (size_t)(task - device) + 1 + strcspn(task + 1, "/"))
		    : NULL;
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

struct job {
	struct gt_process *process;
	struct gt_string name;
};

static void add_task(const struct gt_peek *peek, uint64_t pair, void *data)
{
	const struct job *job = data;
	struct gt_string address;
	gt_string_read(peek, pair + GT_WORD, &address);
	struct gt_member *member = gt_process_add_member(job->process);
	member->task = g_strdup_printf("/job:%s/replica:0/task:%d", job->name.text,
				       gt_peek_int(peek, pair));
	member->address = g_strdup(address.text);
}

static bool add_job(const struct gt_tf_decoder *decoder, uint64_t job_def)
{
	struct job job = { .process = decoder->look->process };
	struct gt_map_reader reader = { measure_task, add_task, &job };
	if (!gt_rtti_is_a(decoder->peek, job_def, JOB_DEF))
		return false;
	uint64_t name = gt_protobuf_first_string(decoder->peek, job_def, &job.name);
	gt_protobuf_map(decoder->peek, job_def + 2 * GT_WORD, name, &reader);
	return true;
}

/* A repeated field points to its only element, or to {counts, elements...}, perhaps tagged. */
static void add_jobs(const struct gt_tf_decoder *decoder, uint64_t cluster_def)
{
	for (uint64_t at = cluster_def + 2 * GT_WORD; at < cluster_def + MESSAGE_REACH / 2;
	     at += GT_WORD) {
		uint64_t pointer = gt_tf_word(decoder, at) & ~UINT64_C(1), count = 0;
		if (add_job(decoder, pointer))
			return;
		uint64_t most =
			MIN((uint32_t)gt_peek_int(decoder->peek, pointer), GT_MAX_MAP_ENTRIES);
		while (count < most &&
		       add_job(decoder, gt_tf_word(decoder, pointer + (count + 1) * GT_WORD)))
			count++;
		if (count)
			return;
	}
}

static char *find_task(struct gt_tf_decoder *decoder, const char *job)
{
	g_autofree char *prefix = g_strdup_printf("/job:%s/", job);
	const GArray *devices = decoder->objects[GT_TF_LOCAL_DEVICE];
	for (unsigned i = 0; i < devices->len; i++) {
		g_autofree char *name = gt_tf_device_name(decoder, gt_tf_address_at(devices, i));
		if (name && g_str_has_prefix(name, prefix))
			return gt_tf_task_of_device(name);
	}
	return NULL;
}

static int compare_members(const void *a, const void *b)
{
	return strverscmp((*(struct gt_member *const *)a)->task,
			  (*(struct gt_member *const *)b)->task);
}

/* A ServerDef has {job name, protocol, cluster}. */
static bool read_server_def(struct gt_tf_decoder *decoder, uint64_t server_def)
{
	struct gt_process *process = decoder->look->process;
	for (uint64_t at = server_def + 4 * GT_WORD; at < server_def + MESSAGE_REACH;
	     at += GT_WORD) {
		struct gt_string job;
		uint64_t cluster_def = gt_tf_word(decoder, at);
		if (!gt_rtti_is_a(decoder->peek, cluster_def, "N10tensorflow10ClusterDefE") ||
		    !gt_protobuf_string(decoder->peek, at - 2 * GT_WORD, &job))
			continue;
		add_jobs(decoder, cluster_def);
		g_ptr_array_sort(process->members, compare_members);
		if (process->members->len)
			process->task = find_task(decoder, job.text);
		break;
	}
	return process->members->len > 0;
}

void gt_tf_decode_cluster(struct gt_tf_decoder *decoder)
{
	const GArray *server_defs = decoder->objects[GT_TF_SERVER_DEF];
	for (unsigned i = 0; i < server_defs->len; i++)
		if (read_server_def(decoder, gt_tf_address_at(server_defs, i)))
			return;
}
