/* DataLoader: which batch a thread waits for, and which worker process has to make it. */
#include "inspector/decode/waits.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	MOST_TASKS = 1 << 14,
	MOST_WORKERS = 1024,
};

static int64_t number_of(const struct gt_python_heap *heap, uint64_t object, const char *name)
{
	return gt_python_small_int(heap, gt_python_attribute(heap, object, name));
}

static void add_worker(const struct gt_torch_decoder *decoder, uint64_t iterator, int64_t worker,
		       struct gt_thread *thread)
{
	const struct gt_python_heap *heap = decoder->heap;
	uint64_t workers = gt_python_attribute(heap, iterator, "_workers");
	if (worker < 0 || (uint64_t)worker >= gt_python_length(heap, workers, MOST_WORKERS))
		return;
	uint64_t popen = gt_python_attribute(
		heap, gt_python_list_item(heap, workers, (uint64_t)worker), "_popen");
	gt_waits_decode_descendant(decoder->look, (int)number_of(heap, popen, "pid"), thread);
}

/* A task is (worker,) until its batch has arrived. Unless the order counts, any batch will do. */
static void find_workers(const struct gt_torch_decoder *decoder, uint64_t iterator,
			 struct gt_thread *thread)
{
	const struct gt_python_heap *heap = decoder->heap;
	bool takes_any = number_of(heap, iterator, "_in_order") == 0;
	g_autoptr(GArray) tasks = gt_python_items_new();
	gt_python_dict_items(heap, gt_python_attribute(heap, iterator, "_task_info"), MOST_TASKS,
			     tasks);
	for (unsigned i = 0; i < tasks->len; i++) {
		const struct gt_python_item *task = gt_python_item_at(tasks, i);
		int64_t worker =
			gt_python_small_int(heap, gt_python_tuple_item(heap, task->value, 0));
		bool is_next = gt_python_small_int(heap, task->key) == thread->batch;
		if (is_next)
			thread->batch_worker = worker;
		if (is_next || takes_any)
			add_worker(decoder, iterator, worker, thread);
	}
}

static void decode_consumer(const struct gt_torch_decoder *decoder, uint64_t iterator,
			    struct gt_thread *thread)
{
	thread->batch = number_of(decoder->heap, iterator, "_rcvd_idx");
	// A thread that is unpickling a batch, or waits for the GIL, is not waiting for a worker.
	if (thread->batch == GT_ABSENT || thread->object != GT_OBJECT_EMPTY_QUEUE)
		return;
	g_autoptr(GArray) before = g_array_copy(thread->peers);
	g_array_set_size(thread->peers, 0);
	find_workers(decoder, iterator, thread);
	if (!thread->peers->len) {
		g_array_append_vals(thread->peers, before->data, before->len);
		return;
	}
	// Its timeout only makes it check that the workers are alive, or else raises an error.
	thread->object = GT_OBJECT_BATCH;
	thread->peers_known = true;
	thread->timeout_ns = GT_ABSENT;
	thread->polls = false;
	g_array_set_size(thread->users, 0);
}

void gt_torch_decode_loader(const struct gt_torch_decoder *decoder,
			    const struct gt_python_thread *thread)
{
	const struct gt_raw_frame *consumer =
		gt_python_find_frame(thread, "*/torch/utils/data/dataloader.py", "_next_data");
	const struct gt_raw_frame *worker =
		gt_python_find_frame(thread, "*/torch/utils/data/_utils/worker.py", "_worker_loop");
	if (consumer)
		decode_consumer(decoder, gt_raw_frame_variable(decoder->heap, consumer, "self"),
				thread->record);
	if (worker)
		decoder->look->process->loader_worker = gt_python_small_int(
			decoder->heap, gt_raw_frame_variable(decoder->heap, worker, "worker_id"));
}
