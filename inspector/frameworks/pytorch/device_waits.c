/*
 * NCCL queues its work on the GPU and returns, so a rank blocks later, wherever it needs a result.
 * Only the first use of a connection blocks in the call itself.
 */
#include "inspector/frameworks/pytorch/decoder.h"

static bool is_nccl(const struct gt_torch_decoder *decoder, const struct gt_torch_backend *backend)
{
	return gt_torch_kind_of(decoder, backend->address) == GT_TORCH_NCCL;
}

static void add_transfer(const struct gt_torch_decoder *decoder,
			 const struct gt_torch_waiter *waiter,
			 const struct gt_torch_backend *backend, struct gt_torch_transfer transfer)
{
	struct gt_node *node =
		gt_process_add_awaited_node(decoder->look->process, waiter->thread,
					    transfer.is_send ? GT_ACTION_SEND : GT_ACTION_RECEIVE,
					    transfer.is_send ? "send" : "recv");
	node->group = backend->record->key;
	if (transfer.peer >= 0 && transfer.peer < backend->ranks->len)
		node->peer = g_strdup_printf(GT_TORCH_JOB " %" PRId64,
					     gt_number_at(backend->ranks, (unsigned)transfer.peer));
}

static bool add_queued_transfers(const struct gt_torch_decoder *decoder,
				 const struct gt_torch_waiter *waiter)
{
	bool has_any = false;
	gt_each(struct gt_torch_backend, backend, decoder->backends) {
		g_autoptr(GArray) transfers =
			is_nccl(decoder, backend) ? gt_torch_recorded_transfers(decoder, backend)
						  : NULL;
		for (unsigned i = 0; transfers && i < transfers->len; i++, has_any = true)
			add_transfer(decoder, waiter, backend,
				     g_array_index(transfers, struct gt_torch_transfer, i));
	}
	return has_any;
}

static const struct gt_frame *find_device_frame(const struct gt_process *process,
						const struct gt_thread *thread)
{
	const struct gt_stack *stack = process->stacks->pdata[thread->stack];
	const struct gt_frame *found = NULL;
	gt_each(struct gt_frame, frame, stack->frames) {
		if (frame->facts.kinds & GT_FRAME_INTERPRETER)
			break;
		found = frame->facts.kinds & GT_FRAME_DEVICE ? frame : found;
	}
	return found;
}

/* PyTorch's watchdog notices the end of a work only several times a second. */
static bool has_old_work(const struct gt_torch_decoder *decoder)
{
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		gt_each(struct gt_torch_work, work, backend->pending)
			if (is_nccl(decoder, backend) && work->age_ns >= GT_SECOND)
				return true;
	return false;
}

bool gt_torch_decode_device_wait(const struct gt_torch_decoder *decoder,
				 const struct gt_torch_waiter *waiter)
{
	struct gt_thread *thread = waiter->thread;
	const struct gt_frame *frame = find_device_frame(decoder->look->process, thread);
	// A rank that sleeps above an unfinished collective is not idle, since its GPU still waits.
	if (!frame && !(thread->tid == decoder->look->process->pid &&
			thread->wait == GT_WAIT_SLEEP && !thread->entry && has_old_work(decoder)))
		return false;
	if (!gt_torch_add_all_pending(decoder, waiter, true) &&
	    !add_queued_transfers(decoder, waiter))
		gt_torch_report_unread_counts(decoder, true);
	else if (!thread->entry)
		thread->entry = g_strdup(!frame		   ? "sleep"
					 : frame->function ? frame->function
							   : frame->module);
	return true;
}

static bool is_on_stack(const struct gt_sample *sample, int frame, uint64_t address)
{
	uint64_t word;
	for (uint64_t at = sample->stack_start;
	     at < gt_frame_end(sample, frame) && gt_sample_word(sample, at, &word); at += GT_WORD)
		if (word == address)
			return true;
	return false;
}

/* Returns NULL if a stale word of the stack leaves a choice. */
static struct gt_torch_backend *find_called_backend(const struct gt_torch_decoder *decoder,
						    const struct gt_sample *sample, int frame)
{
	struct gt_torch_backend *found = NULL;
	gt_each(struct gt_torch_backend, backend, decoder->backends) {
		if (!is_nccl(decoder, backend) || !is_on_stack(sample, frame, backend->address))
			continue;
		if (found)
			return NULL;
		found = backend;
	}
	return found;
}

/* The variables with ranks within the group came with 2.6. */
static int64_t read_peer(const struct gt_torch_decoder *decoder,
			 const struct gt_torch_waiter *waiter,
			 const struct gt_torch_backend *backend, bool is_send)
{
	const struct gt_raw_frame *frame =
		waiter->python ? gt_python_find_frame(waiter->python, GT_TORCH_C10D_FILE,
						      is_send ? "*send" : "*recv")
			       : NULL;
	int64_t global = gt_torch_number_in(decoder, frame, is_send ? "dst" : "src");
	for (unsigned i = 0; i < backend->ranks->len; i++)
		if (gt_number_at(backend->ranks, i) == global)
			return i;
	return gt_torch_number_in(decoder, frame, is_send ? "group_dst" : "group_src");
}

static const char *called_op(const struct gt_sample *sample)
{
	static const char *const ops[][2] = {
		{ "c10d::*NCCL::barrier", "barrier" },
		{ "c10d::*NCCL::allreduce*", "all_reduce" },
		{ "c10d::*NCCL::*allgather*", "all_gather" },
		{ "c10d::*NCCL::*reduce_scatter*", "reduce_scatter" },
		{ "c10d::*NCCL::alltoall*", "all_to_all" },
		{ "c10d::*NCCL::broadcast", "broadcast" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(ops); i++)
		if (GT_SAMPLE_FIND(sample, ops[i][0]) != GT_ABSENT)
			return ops[i][1];
	return NULL;
}

bool gt_torch_decode_connecting(const struct gt_torch_decoder *decoder,
				const struct gt_torch_waiter *waiter)
{
	const struct gt_sample *sample = waiter->sample;
	int send = GT_SAMPLE_FIND(sample, "c10d::ProcessGroupNCCL::send"),
	    transfer = MAX(send, GT_SAMPLE_FIND(sample, "c10d::ProcessGroupNCCL::recv")),
	    making =
		    GT_SAMPLE_FIND(sample, "c10d::*NCCL::initNCCLComm", "c10d::*NCCL::getNCCLComm"),
	    launch = GT_SAMPLE_FIND(sample, "c10d::ProcessGroupNCCL::collective*"),
	    batch = GT_SAMPLE_FIND(sample, "c10d::ProcessGroupNCCL::endCoalescing");
	if (batch != GT_ABSENT)
		return add_queued_transfers(decoder, waiter);
	int frame = MAX(transfer, MAX(making, launch));
	struct gt_torch_backend *backend =
		frame == GT_ABSENT ? NULL : find_called_backend(decoder, sample, frame);
	if (!backend ||
	    (transfer == GT_ABSENT && backend->issued == GT_ABSENT && making == GT_ABSENT))
		return false;
	if (transfer != GT_ABSENT) {
		bool is_send = send != GT_ABSENT;
		add_transfer(decoder, waiter, backend,
			     (struct gt_torch_transfer){
				     is_send, read_peer(decoder, waiter, backend, is_send) });
		return true;
	}
	if (making != GT_ABSENT || !backend->is_from_recorder)
		gt_torch_add_work(backend, MAX(backend->issued, 0) + 1, called_op(sample));
	return gt_torch_add_all_pending(decoder, waiter, true);
}
