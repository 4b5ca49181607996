/* Which of the pending works each thread waits for. */
#include <sys/syscall.h>

#include "inspector/decode/python/python.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	WORK_BYTES = 256,
	BUFFER_BYTES = 320,
};

static uint64_t futex_of(const struct gt_sample *sample)
{
	int64_t number = sample->syscall.number;
	return number == SYS_futex || number == SYS_restart_syscall ? sample->syscall.argument[0]
								    : 0;
}

/* Work::wait() blocks on a condition variable inside the work. */
static bool add_awaited_collective(const struct gt_torch_decoder *decoder,
				   const struct gt_torch_waiter *waiter)
{
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		for (unsigned i = 0; i < backend->pending->len; i++) {
			const struct gt_torch_work *work = backend->pending->pdata[i];
			if (work->address &&
			    futex_of(waiter->sample) - work->address < WORK_BYTES) {
				gt_torch_add_collectives(decoder, waiter, backend, i + 1);
				return true;
			}
		}
	return false;
}

static bool add_transfer(const struct gt_torch_decoder *decoder,
			 const struct gt_torch_waiter *waiter, uint64_t work, bool is_send)
{
	uint64_t field = gt_class_find_member(decoder->classes, work, WORK_BYTES, GT_TORCH_BUFFER);
	uint64_t buffer = gt_torch_word(decoder, field);
	if (!field || futex_of(waiter->sample) - buffer >= BUFFER_BYTES)
		return false;
	struct gt_node *node = gt_process_add_awaited_node(
		decoder->look->process, waiter->thread,
		is_send ? GT_ACTION_SEND : GT_ACTION_RECEIVE, is_send ? "send" : "recv");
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
				 const struct gt_torch_waiter *waiter)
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

static void decode_call(const struct gt_torch_decoder *decoder,
			const struct gt_torch_waiter *waiter)
{
	const struct gt_sample *sample = waiter->sample;
	struct gt_thread *thread = waiter->thread;
	if ((waiter->python && gt_torch_decode_joining(decoder, waiter->python)) ||
	    add_awaited_collective(decoder, waiter) || add_awaited_transfer(decoder, waiter) ||
	    gt_torch_decode_connecting(decoder, waiter))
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
	if (!awaits_any || (!gt_torch_add_all_pending(decoder, waiter, false) &&
			    !gt_torch_add_all_pending(decoder, waiter, true)))
		gt_torch_report_unread_counts(decoder, !decoder->look->process->task);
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
		// With several at work, nothing tells which one is the caller's.
		if (found)
			return NULL;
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
	struct gt_torch_waiter waiter = { sample, python_thread_of(look, sample),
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
	if (is_own_wait && gt_torch_decode_device_wait(decoder, &waiter))
		return;
	if (is_own_wait && thread->entry &&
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
