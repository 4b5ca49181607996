/*
 * The members of the groups that collectives wait in. TensorFlow learns them when every member has
 * joined the group's first collective, and copies them into the parameters of each later one.
 */
#include "inspector/decode/cxx/stl.h"
#include "inspector/frameworks/exchanges.h"
#include "inspector/frameworks/tensorflow/decoder.h"

/* CollectiveParams are {vptr, references, group key, group size, device type, members}. */
enum {
	GROUP_KEY = 16,
	GROUP_SIZE = 20,
	DEVICE_TYPE = 24,
	LARGEST_MEMBER = 512,
};

/* A member is the name of a device before 2.7, and since then a struct that names the task. */
static bool read_member(const struct gt_tf_decoder *decoder, uint64_t member, uint64_t size,
			struct gt_task_id *ret)
{
	struct gt_string name;
	for (uint64_t at = member; at < member + size; at += GT_WORD)
		if (gt_string_read(decoder->peek, at, &name) && gt_tf_parse_task(name.text, ret))
			return true;
	return false;
}

static bool read_group(const struct gt_tf_decoder *decoder, uint64_t params,
		       const struct gt_node *node)
{
	struct gt_string type;
	if (gt_peek_int(decoder->peek, params + GROUP_KEY) != node->group ||
	    gt_peek_int(decoder->peek, params + GROUP_SIZE) != node->group_size ||
	    !gt_string_read(decoder->peek, params + DEVICE_TYPE, &type))
		return false;
	// Later versions have the rank that the user gave in front of the members.
	uint64_t at = params + DEVICE_TYPE + type.footprint, count = (uint64_t)node->group_size;
	struct gt_vector members;
	if (!gt_vector_read(decoder->peek, at, &members) &&
	    !gt_vector_read(decoder->peek, at + GT_WORD, &members))
		return false;
	uint64_t size = members.bytes / count;
	if (size > LARGEST_MEMBER || size % GT_WORD || members.bytes % count)
		return false;

	g_autofree struct gt_task_id *tasks = g_new(struct gt_task_id, count);
	for (uint64_t i = 0; i < count; i++)
		if (!read_member(decoder, members.first + i * size, size, &tasks[i]))
			return false;
	struct gt_collective_group *group = gt_process_add_collective_group(decoder->look->process);
	group->key = node->group;
	group->size = node->group_size;
	for (uint64_t i = 0; i < count; i++)
		gt_collective_group_add(group, &tasks[i]);
	return true;
}

void gt_tf_decode_groups(const struct gt_tf_decoder *decoder)
{
	const struct gt_process *process = decoder->look->process;
	const GArray *params = decoder->objects[GT_TF_COLLECTIVE_PARAMS];
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes) {
			bool is_settled = node->group_size < 1 ||
					  node->group_size > GT_MAX_MAP_ENTRIES ||
					  gt_process_collective_group(process, node->group);
			for (unsigned i = 0; !is_settled && i < params->len; i++)
				is_settled = read_group(decoder, gt_tf_address_at(params, i), node);
		}
}

void gt_tf_decode_barriers(const struct gt_tf_decoder *decoder)
{
	struct gt_process *process = decoder->look->process;
	gt_each(struct gt_thread, thread, process->threads) {
		if (!GT_MATCHES(thread->entry, "TFE_WaitAtBarrier") || !process->members->len)
			continue;
		struct gt_collective_group *group =
			gt_process_collective_group(process, GT_WHOLE_CLUSTER);
		if (!group) {
			group = gt_process_add_collective_group(process);
			group->key = GT_WHOLE_CLUSTER;
			group->size = process->members->len;
			gt_each(struct gt_member, member, process->members) {
				struct gt_task_id id;
				if (member->task && gt_tf_parse_task(member->task, &id))
					gt_collective_group_add(group, &id);
			}
		}
		gt_node_set_group(gt_process_add_awaited_node(process, thread, GT_ACTION_COLLECTIVE,
							      "barrier"),
				  group);
	}
}
