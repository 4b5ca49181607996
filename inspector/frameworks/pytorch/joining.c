/* A thread that is making a process group waits for the other members, as in a collective. */
#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "inspector/frameworks/pytorch/decoder.h"

static GArray *read_members(const struct gt_python_heap *heap, uint64_t list, int64_t size)
{
	uint64_t count = gt_python_is(heap, list, "list")
				 ? gt_python_length(heap, list, GT_MAX_MAP_ENTRIES)
				 : 0;
	// The default group is given as an empty list.
	GArray *ranks = gt_all_ranks(count ? 0 : size);
	for (uint64_t i = 0; i < count; i++)
		gt_number_add(ranks, gt_python_small_int(heap, gt_python_list_item(heap, list, i)));
	return ranks;
}

int64_t gt_torch_number_in(const struct gt_torch_decoder *decoder, const struct gt_raw_frame *frame,
			   const char *name)
{
	return frame ? gt_python_small_int(decoder->heap,
					   gt_raw_frame_variable(decoder->heap, frame, name))
		     : GT_ABSENT;
}

static void add_node(const struct gt_torch_decoder *decoder, const struct gt_python_thread *thread,
		     const char *op, const char *name, const GArray *ranks)
{
	struct gt_process *process = decoder->look->process;
	const struct gt_collective_group *group =
		gt_process_add_ranks(process, name, NULL, GT_TORCH_JOB, ranks);
	struct gt_node *node =
		gt_process_add_awaited_node(process, thread->record, GT_ACTION_COLLECTIVE, op);
	gt_node_set_group(node, group);
}

bool gt_torch_decode_joining(const struct gt_torch_decoder *decoder,
			     const struct gt_python_thread *thread)
{
	const struct gt_python_heap *heap = decoder->heap;
	const struct gt_raw_frame *first =
		gt_python_find_frame(thread, GT_TORCH_C10D_FILE, "init_process_group");
	const struct gt_raw_frame *helper =
		gt_python_find_frame(thread, GT_TORCH_C10D_FILE, "_new_process_group_helper");
	// Until the store is there, only this frame has the rank that came from the environment.
	const struct gt_raw_frame *meeting = gt_python_find_frame(
		thread, "*/torch/distributed/rendezvous.py", "_create_c10d_store");
	if (!helper && !(first && meeting))
		return false;
	int64_t size = helper ? gt_torch_number_in(decoder, helper, "group_size")
			      : gt_torch_number_in(decoder, meeting, "world_size");
	g_autoptr(GArray) ranks = read_members(
		heap, helper ? gt_raw_frame_variable(heap, helper, "global_ranks_in_group") : 0,
		size);
	g_autofree char *name =
		helper ? gt_python_text(heap, gt_raw_frame_variable(heap, helper, "group_name"))
		       : NULL;
	if (first)
		gt_process_set_rank(decoder->look->process, GT_TORCH_JOB,
				    helper ? gt_torch_number_in(decoder, helper, "group_rank")
					   : gt_torch_number_in(decoder, meeting, "rank"));
	if (!ranks->len || (!first && !name))
		return false;
	add_node(decoder, thread, first ? "init_process_group" : "new_group", name ? name : "0",
		 ranks);
	return true;
}
