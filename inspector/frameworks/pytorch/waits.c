/* Which of the pending works each thread waits for. */
#include <sys/syscall.h>

#include "common/base/text.h"
#include "inspector/decode/python/python.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	WORK_BYTES = 256,
	BUFFER_BYTES = 320,
	MOST_NODES = 4, /**< For one backend. Later works only wait behind those. */
};

struct waiter {
	const struct gt_sample *sample; /**< The thread that is blocked. */
	const struct gt_python_thread
		*python; /**< The user's thread, which may be another, or NULL. */
	struct gt_thread *thread;
};

static uint64_t futex_of(const struct gt_sample *sample)
{
	int64_t number = sample->syscall.number;
	return number == SYS_futex || number == SYS_restart_syscall ? sample->syscall.argument[0]
								    : 0;
}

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
static bool is_barrier(const struct waiter *waiter, const struct gt_torch_backend *backend,
		       const struct gt_torch_work *work)
{
	return !backend->contexts && waiter->python &&
	       GT_MATCHES(work->op, "barrier", "all_reduce") &&
	       (!work->shape || GT_MATCHES(work->shape, "*\\[1\\]")) &&
	       gt_python_find_frame(waiter->python, GT_TORCH_C10D_FILE, "barrier");
}

static void add_collectives(const struct gt_torch_decoder *decoder, const struct waiter *waiter,
			    const struct gt_torch_backend *backend, unsigned count)
{
	for (unsigned i = 0; i < MIN(count, MOST_NODES); i++) {
		struct gt_torch_work *work = backend->pending->pdata[i];
		if (i + 1 == backend->pending->len && is_barrier(waiter, backend, work)) {
			gt_text_replace(&work->op, g_strdup("barrier"));
			g_clear_pointer(&work->shape, g_free);
		}
		struct gt_node *node =
			gt_torch_add_node(decoder->look->process, waiter->thread,
					  GT_ACTION_COLLECTIVE, work->op ? work->op : GT_ANY_VALUE);
		gt_text_replace(&node->name,
				g_strdup_printf("%s %" PRId64, work->op ? work->op : "collective",
						work->sequence));
		node->group = backend->record->key;
		node->group_size = backend->record->size;
		node->instance = work->sequence;
		node->shape = g_strdup(work->shape);
		node->age_ns = work->age_ns;
		node->module = i + 1 == backend->pending->len
				       ? sharded_module(decoder, waiter->python)
				       : NULL;
	}
}

/* Work::wait() blocks on a condition variable inside the work. */
static bool add_awaited_collective(const struct gt_torch_decoder *decoder,
				   const struct waiter *waiter)
{
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		for (unsigned i = 0; i < backend->pending->len; i++) {
			const struct gt_torch_work *work = backend->pending->pdata[i];
			if (work->address &&
			    futex_of(waiter->sample) - work->address < WORK_BYTES) {
				add_collectives(decoder, waiter, backend, i + 1);
				return true;
			}
		}
	return false;
}

static bool add_transfer(const struct gt_torch_decoder *decoder, const struct waiter *waiter,
			 uint64_t work, bool is_send)
{
	uint64_t field = gt_class_find_member(decoder->classes, work, WORK_BYTES, GT_TORCH_BUFFER);
	uint64_t buffer = gt_torch_word(decoder, field);
	if (!field || futex_of(waiter->sample) - buffer >= BUFFER_BYTES)
		return false;
	struct gt_node *node = gt_torch_add_node(decoder->look->process, waiter->thread,
						 is_send ? GT_ACTION_SEND : GT_ACTION_RECEIVE,
						 is_send ? "send" : "recv");
	node->shape = gt_torch_tensor_shape(decoder, gt_torch_word(decoder, field - GT_WORD));
	gt_each(struct gt_torch_backend, backend, decoder->backends) {
		int64_t peer =
			node->peer ? GT_ABSENT : gt_torch_gloo_peer(decoder, backend, buffer);
		if (peer == GT_ABSENT)
			continue;
		node->peer = g_strdup_printf(GT_TORCH_JOB " %" PRId64,
					     gt_number_at(backend->ranks, (unsigned)peer));
		node->group = backend->record->key;
	}
	return true;
}

/* A send or a receive blocks on a condition variable inside its buffer. */
static bool add_awaited_transfer(const struct gt_torch_decoder *decoder,
				 const struct waiter *waiter)
{
	int frame = GT_SAMPLE_FIND(waiter->sample, "c10d::ProcessGroupGloo::*Work::wait");
	uint64_t word, end = frame == GT_ABSENT
				     ? 0
				     : gt_frame_end(waiter->sample,
						    frame + 1 < (int)waiter->sample->frames->len
							    ? frame + 1
							    : frame);
	for (uint64_t at = waiter->sample->stack_start;
	     at < end && gt_sample_word(waiter->sample, at, &word); at += GT_WORD) {
		int kind = gt_torch_kind_of(decoder, word);
		if ((kind == GT_TORCH_SEND_WORK || kind == GT_TORCH_RECEIVE_WORK) &&
		    add_transfer(decoder, waiter, word, kind == GT_TORCH_SEND_WORK))
			return true;
	}
	return false;
}

/* A future, a destructor and the GPU do not tell which work they wait for. */
static bool add_all_pending(const struct gt_torch_decoder *decoder, const struct waiter *waiter,
			    bool on_device)
{
	unsigned steps = decoder->look->process->steps->len;
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		if (on_device == !backend->contexts)
			add_collectives(decoder, waiter, backend, backend->pending->len);
	return decoder->look->process->steps->len > steps;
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

static void report_unread_counts(const struct gt_torch_decoder *decoder, bool on_device)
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

static void decode_device_wait(const struct gt_torch_decoder *decoder, const struct waiter *waiter,
			       const struct gt_frame *frame)
{
	if (!add_all_pending(decoder, waiter, true))
		report_unread_counts(decoder, true);
	else if (!waiter->thread->entry)
		waiter->thread->entry = g_strdup(frame->function ? frame->function : frame->module);
}

static void decode_call(const struct gt_torch_decoder *decoder, const struct waiter *waiter)
{
	const struct gt_sample *sample = waiter->sample;
	struct gt_thread *thread = waiter->thread;
	if ((waiter->python && gt_torch_decode_joining(decoder, waiter->python)) ||
	    add_awaited_collective(decoder, waiter) || add_awaited_transfer(decoder, waiter))
		return;
	if (GT_SAMPLE_FIND(sample, "c10d::*Store::*") != GT_ABSENT) {
		// Any rank may set the key, so the process that holds the store is not the one
		// awaited.
		g_array_set_size(thread->peers, 0);
		thread->peers_known = false;
		return;
	}
	bool awaits_any = GT_SAMPLE_FIND(sample, "c10::ivalue::Future::wait*",
					 "c10d::Reducer::finalize_backward", "c10d::*::~*",
					 "c10d::*::shutdown", "c10d::*NCCL*") != GT_ABSENT;
	if (!awaits_any ||
	    (!add_all_pending(decoder, waiter, false) && !add_all_pending(decoder, waiter, true)))
		report_unread_counts(decoder, !decoder->look->process->task);
}

/* On a GPU, and deep in reentrant calls, a backward pass runs on a thread of the autograd engine.
 */
static const struct gt_sample *find_autograd_thread(const struct gt_look *look,
						    const struct gt_sample *caller)
{
	int engine = GT_SAMPLE_FIND(caller, "torch::autograd::Engine::execute*");
	int inner =
		GT_SAMPLE_FIND(caller, "torch::autograd::Engine::evaluate_function",
			       "torch::autograd::GraphTask::exec_post_processing", "_PyEval_Eval*");
	if (engine == GT_ABSENT || (inner != GT_ABSENT && inner < engine) ||
	    gt_look_thread(look, caller)->wait != GT_WAIT_CONDITION)
		return NULL;
	const struct gt_sample *found = NULL;
	gt_each(struct gt_sample, sample, look->samples) {
		int work = GT_SAMPLE_FIND(sample, "torch::autograd::Engine::evaluate_function",
					  "torch::autograd::GraphTask::exec_post_processing");
		int nested = GT_SAMPLE_FIND(sample, "torch::autograd::Engine::execute*");
		bool is_engines =
			GT_SAMPLE_FIND(sample, "torch::autograd::*Engine::*thread_init") !=
			GT_ABSENT;
		if (sample == caller || !is_engines || work == GT_ABSENT ||
		    (nested != GT_ABSENT && nested < work))
			continue;
		if (found)
			return NULL; // With several at work, nothing tells which one is the
				     // caller's.
		found = sample;
	}
	return found;
}

static const struct gt_python_thread *python_thread_of(const struct gt_look *look,
						       const struct gt_sample *sample)
{
	if (!look->python)
		return NULL;
	gt_each(struct gt_python_thread, thread, gt_python_threads(look->python))
		if (thread->sample == sample)
			return thread;
	return NULL;
}

static void decode_thread(const struct gt_torch_decoder *decoder, const struct gt_sample *sample)
{
	const struct gt_look *look = decoder->look;
	struct waiter waiter = { sample, python_thread_of(look, sample),
				 gt_look_thread(look, sample) };
	struct gt_thread *thread = waiter.thread;
	const struct gt_sample *engine = find_autograd_thread(look, sample);
	if (engine) {
		thread->owner = engine->tid;
		g_clear_pointer(&thread->entry, g_free);
		return;
	}
	const struct gt_stack *stack = look->process->stacks->pdata[thread->stack];
	bool is_own_wait = thread->wait != GT_WAIT_NONE && thread->wait != GT_WAIT_GIL &&
			   thread->object == GT_OBJECT_NONE;
	bool works_for_user = thread->role == GT_ROLE_APPLICATION || thread->python->len ||
			      stack->kinds & GT_FRAME_CALLERS_WORK;
	if (!works_for_user)
		return;
	const struct gt_frame *device =
		is_own_wait ? find_device_frame(look->process, thread) : NULL;
	if (device)
		decode_device_wait(decoder, &waiter, device);
	else if (is_own_wait && thread->entry &&
		 gt_thread_is_blocked_in(look->process, thread, GT_FRAME_AWAITS_COLLECTIVE))
		decode_call(decoder, &waiter);
	else if (waiter.python && thread->entry)
		gt_torch_decode_joining(decoder, waiter.python);
}

void gt_torch_decode_waits(const struct gt_torch_decoder *decoder)
{
	gt_each(struct gt_sample, sample, decoder->look->samples)
		decode_thread(decoder, sample);
}
