#include "inspector/frameworks/threads.h"

#include "common/base/text.h"
#include "inspector/model/python_waits.h"

enum {
	MOST_SPIN_FRAMES = 24
};

static const struct gt_frame *find_spin(const struct gt_stack *stack)
{
	const struct gt_frame *best = NULL;
	for (unsigned i = 0; i < MIN(stack->frames->len, MOST_SPIN_FRAMES); i++) {
		const struct gt_frame *frame = stack->frames->pdata[i];
		// A library that has called back into other work is not spinning.
		if (frame->facts.kinds & (GT_FRAME_INTERPRETER | GT_FRAME_PARALLEL_WORK))
			break;
		if (frame->facts.kinds & GT_FRAME_SPIN &&
		    (!best || frame->facts.rank < best->facts.rank))
			best = frame;
	}
	return best;
}

void gt_thread_refine_wait(const struct gt_process *process, struct gt_thread *thread)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	if (!stack)
		return;
	if (thread->wait == GT_WAIT_LISTEN && stack->kinds & GT_FRAME_CONNECTING)
		thread->wait = GT_WAIT_EVENTS;
	// A spin may be caught in a system call that does not block. A backtrace has no states.
	bool may_run = thread->wait == GT_WAIT_NONE ||
		       (thread->state ? *thread->state == 'R' : thread->wait == GT_WAIT_UNKNOWN);
	const struct gt_frame *spin = may_run ? find_spin(stack) : NULL;
	if (!spin)
		return;
	thread->wait = GT_WAIT_SPIN;
	thread->timeout_ns = GT_ABSENT;
	thread->peers_known = false;
	g_array_set_size(thread->peers, 0);
	gt_text_replace(&thread->wait_name, g_strdup(spin->facts.awaited));
}

/* A template of the C++ library that a framework has instantiated counts as the framework's. */
static bool tells_nothing(const struct gt_frame *frame)
{
	unsigned owners = frame->facts.kinds & (GT_FRAME_SYSTEM | GT_FRAME_INTERNAL);
	return owners == GT_FRAME_SYSTEM || (!frame->function && !frame->module);
}

/* The compiler may have inlined the idle function into the loop. */
static bool is_idle_worker(const struct gt_stack *stack)
{
	if (stack->kinds & GT_FRAME_POOL_IDLE)
		return true;
	gt_each(struct gt_frame, frame, stack->frames)
		if (!tells_nothing(frame))
			return frame->facts.kinds & GT_FRAME_POOL_LOOP;
	return false;
}

static bool is_started_by_library(const struct gt_stack *stack)
{
	for (unsigned i = stack->frames->len; i-- > 0;) {
		const struct gt_frame *frame = stack->frames->pdata[i];
		if (tells_nothing(frame))
			continue;
		// A pasted stack may end in the middle of a call that the user's code has made.
		bool reaches_start = i + 1 < stack->frames->len;
		return frame->facts.kinds & GT_FRAME_INTERNAL &&
		       (reaches_start || !(stack->kinds & GT_FRAME_ENTRY));
	}
	return false;
}

/* Only the outermost call counts. One that a kernel makes further in is part of that kernel. */
static int find_entry(const struct gt_stack *stack, struct gt_thread *thread)
{
	int outermost = GT_ABSENT;
	const struct gt_frame *best = NULL;
	for (int i = (int)stack->frames->len - 1; i >= 0; i--) {
		const struct gt_frame *frame = stack->frames->pdata[i];
		if (best && frame->facts.kinds & (GT_FRAME_KERNEL | GT_FRAME_INTERPRETER))
			break;
		if (!(frame->facts.kinds & GT_FRAME_ENTRY))
			continue;
		outermost = best ? outermost : i;
		best = best && best->facts.rank <= frame->facts.rank ? best : frame;
	}
	if (best)
		gt_text_replace(&thread->entry, g_strdup(best->function));
	return outermost;
}

int gt_thread_classify(const struct gt_process *process, struct gt_thread *thread)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	if (!stack)
		return GT_ABSENT;
	if (stack->kinds & GT_FRAME_POOL_LOOP) {
		thread->role = GT_ROLE_POOL;
		if (thread->wait == GT_WAIT_CONDITION && is_idle_worker(stack))
			thread->wait = GT_WAIT_WORK;
	} else if (thread->tid != process->pid && is_started_by_library(stack)) {
		thread->role = GT_ROLE_HELPER;
	} else if (gt_thread_has_python_kind(thread, GT_FRAME_FEEDER)) {
		thread->role = GT_ROLE_FEEDER;
	}
	if (stack->kinds & GT_FRAME_SERVER) {
		thread->wait = GT_WAIT_SERVER;
		thread->owner = GT_ABSENT;
		return GT_ABSENT;
	}
	bool makes_calls = thread->role == GT_ROLE_APPLICATION || thread->python->len ||
			   stack->kinds & (GT_FRAME_INTERPRETER | GT_FRAME_CALLERS_WORK);
	return makes_calls ? find_entry(stack, thread) : GT_ABSENT;
}
