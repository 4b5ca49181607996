/* The nodes for a backend's pending collectives. */
#include "common/base/text.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	MOST_NODES = 4, /**< For one backend. Later works only wait behind those. */
};

/* FSDP gathers one module's parameters at a time, and ranks must agree on which. */
static char *sharded_module(const struct gt_torch_decoder *decoder,
			    const struct gt_python_thread *thread)
{
	const struct gt_python_heap *heap = decoder->heap;
	const struct gt_raw_frame *group =
		thread ? gt_python_find_frame(thread, "*/_fsdp_param_group.py", "*") : NULL;
	const struct gt_raw_frame *handle =
		thread ? gt_python_find_frame(thread, "*/fsdp/*flat_param.py", "*") : NULL;
	if (group)
		return gt_python_text(
			heap, gt_python_attribute(heap, group->variables[0], "_module_fqn"));
	if (!handle)
		return NULL;
	uint64_t names = gt_python_attribute(
		heap, gt_python_attribute(heap, handle->variables[0], "flat_param"), "_fqns");
	return gt_python_is(heap, names, "tuple") && gt_python_length(heap, names, 1)
		       ? gt_python_text(heap, gt_python_tuple_item(heap, names, 0))
		       : NULL;
}

/* NCCL has no barrier, so PyTorch makes one from an all-reduce. */
static bool is_barrier(const struct gt_torch_waiter *waiter, const struct gt_torch_backend *backend,
		       const struct gt_torch_work *work)
{
	return !backend->contexts && waiter->python &&
	       GT_MATCHES(work->op, "barrier", "all_reduce") &&
	       (!work->shape || GT_MATCHES(work->shape, "*\\[1\\]")) &&
	       gt_python_find_frame(waiter->python, GT_TORCH_C10D_FILE, "barrier");
}

void gt_torch_add_collectives(const struct gt_torch_decoder *decoder,
			      const struct gt_torch_waiter *waiter,
			      const struct gt_torch_backend *backend, unsigned count)
{
	for (unsigned i = 0; i < MIN(count, MOST_NODES); i++) {
		struct gt_torch_work *work = backend->pending->pdata[i];
		if (i + 1 == backend->pending->len && is_barrier(waiter, backend, work)) {
			gt_text_replace(&work->op, g_strdup("barrier"));
			g_clear_pointer(&work->shape, g_free);
		}
		struct gt_node *node = gt_process_add_awaited_node(
			decoder->look->process, waiter->thread, GT_ACTION_COLLECTIVE,
			work->op ? work->op : GT_ANY_VALUE);
		gt_text_replace(&node->name,
				g_strdup_printf("%s %" PRId64, work->op ? work->op : "collective",
						work->sequence));
		gt_node_set_group(node, backend->record);
		node->instance = work->sequence;
		node->shape = g_strdup(work->shape);
		node->age_ns = work->age_ns;
		node->module = i + 1 == backend->pending->len
				       ? sharded_module(decoder, waiter->python)
				       : NULL;
	}
}

/* A future, a destructor and the GPU do not tell which work they wait for. */
bool gt_torch_add_all_pending(const struct gt_torch_decoder *decoder,
			      const struct gt_torch_waiter *waiter, bool on_device)
{
	unsigned steps = decoder->look->process->steps->len;
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		if (on_device == !backend->contexts)
			gt_torch_add_collectives(decoder, waiter, backend, backend->pending->len);
	return decoder->look->process->steps->len > steps;
}

void gt_torch_report_unread_counts(const struct gt_torch_decoder *decoder, bool on_device)
{
	struct gt_process *process = decoder->look->process;
	bool is_unread = !on_device && !decoder->backends->len;
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		is_unread |= backend->issued == GT_ABSENT;
	if (is_unread)
		gt_process_add_decisive_gap(
			process, "which collective a rank waits in",
			"the layout of its process group could not be confirmed",
			"compare the ranks' lines in `graphtop stacks`; with NCCL, set "
			"TORCH_NCCL_TRACE_BUFFER_SIZE=2000 for the next run");
}
