/* This process's task and the addresses of the others, from the server's ServerDef. */
#include "common/freestanding/tensorflow/cluster.h"

#include <string.h>

#include "inspector/frameworks/tensorflow/decoder.h"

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

/* Reads {vector of tasks, vector<bool> of those that have answered}, and marks the rest absent. */
static bool read_answered_tasks(const struct gt_tf_decoder *decoder, uint64_t at)
{
	struct {
		uint64_t first, end, capacity, bits;
		uint32_t first_bit, padding;
		uint64_t last_word;
		uint32_t last_bit;
	} lists;
	struct gt_string task;
	if (!gt_peek_bytes(decoder->peek, at, &lists, sizeof lists) || lists.first_bit != 0 ||
	    !gt_string_read(decoder->peek, lists.first, &task) ||
	    !g_str_has_prefix(task.text, "/job:"))
		return false;
	uint64_t count = (lists.last_word - lists.bits) * 8 + lists.last_bit,
		 stride = task.footprint;
	if (!count || count > GT_MAX_MAP_ENTRIES || count * stride != lists.end - lists.first)
		return false;
	for (uint64_t i = 0; i < count; i++) {
		if (gt_peek_number(decoder->peek, lists.bits + i / 8, 1) >> i % 8 & 1 ||
		    !gt_string_read(decoder->peek, lists.first + i * stride, &task))
			continue;
		gt_each(struct gt_member, member, decoder->look->process->members)
			if (g_str_equal(member->task, task.text))
				member->presence = GT_PRESENCE_ABSENT;
	}
	return true;
}

/* A core does not show who listens, but a session that is being created knows who is missing. */
static void find_silent_members(const struct gt_tf_decoder *decoder)
{
	gt_each(struct gt_sample, sample, decoder->look->samples) {
		// Which frame holds the list depends on what was inlined.
		if (GT_SAMPLE_FIND(sample, "*DeviceFinder::*", "*::Master::CreateSession*") ==
		    GT_ABSENT)
			continue;
		uint64_t at = sample->stack_start;
		while (at < gt_sample_frames_end(sample) && !read_answered_tasks(decoder, at))
			at += GT_WORD;
	}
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
			if (decoder->target->core)
				find_silent_members(decoder);
			return;
		}
}
