#include "inspector/source/forward_passes.h"

#include "inspector/frameworks/frames.h"
#include "inspector/model/python_waits.h"
#include "inspector/model/schema.h"
#include "inspector/source/position.h"

enum {
	MOST_CALLERS = 64
};

struct caller {
	int64_t pid, start_ticks;
	struct gt_position_reader *reader;
	struct gt_thread *thread; /**< Its frames are kept from the first sample in a pass. */
	bool has_ended_pass;
};

struct gt_forward_passes {
	GPtrArray *callers;
};

static void free_caller(void *data)
{
	struct caller *caller = data;
	gt_position_reader_free(caller->reader);
	gt_thread_record.free(caller->thread);
	g_free(caller);
}

struct gt_forward_passes *gt_forward_passes_new(void)
{
	struct gt_forward_passes passes = { g_ptr_array_new_with_free_func(free_caller) };
	return g_memdup2(&passes, sizeof passes);
}

void gt_forward_passes_free(struct gt_forward_passes *passes)
{
	g_ptr_array_unref(passes->callers);
	g_free(passes);
}

/* A thread that waits in a step is compared by that step. */
static bool may_call_model(const struct gt_process *process, const struct gt_thread *thread)
{
	return process->finished_work != GT_ABSENT && process->loader_worker == GT_ABSENT &&
	       thread->role == GT_ROLE_APPLICATION && thread->python_state &&
	       thread->blocked_ns < GT_STILL_AFTER_NS && !gt_process_step_of(process, thread) &&
	       (thread->tid == process->pid || gt_thread_runs_user_code(thread));
}

static bool is_followed(const struct gt_forward_passes *passes, const struct gt_thread *thread)
{
	gt_each(struct caller, caller, passes->callers)
		if (caller->thread->tid == thread->tid)
			return true;
	return false;
}

static void add_caller(struct gt_forward_passes *passes, const struct gt_process *process,
		       const struct gt_thread *thread)
{
	struct caller caller = { process->pid, process->start_ticks,
				 .reader = gt_position_reader_new((int)process->pid) };
	if (!caller.reader)
		return;
	caller.thread = gt_record_new(&gt_thread_record);
	caller.thread->tid = thread->tid;
	caller.thread->python_state = thread->python_state;
	g_ptr_array_add(passes->callers, g_memdup2(&caller, sizeof caller));
}

void gt_forward_passes_follow(struct gt_forward_passes *passes, const struct gt_snapshot *look)
{
	gt_each(struct gt_process, process, look->processes)
		gt_each(struct gt_thread, thread, process->threads)
			if (passes->callers->len < MOST_CALLERS &&
			    may_call_model(process, thread) && !is_followed(passes, thread))
				add_caller(passes, process, thread);
}

/* Frames change while a stack is walked, but those outside a pass stay until that ends. */
static void sample(struct caller *caller)
{
	unsigned outside = gt_thread_frames_outside_model(caller->thread);
	if (outside) {
		caller->has_ended_pass =
			gt_position_has_moved(caller->reader, caller->thread, outside);
	} else {
		gt_position_read_frames(caller->reader, caller->thread);
		gt_thread_annotate_python(caller->thread, gt_frameworks);
	}
}

bool gt_forward_passes_sample(struct gt_forward_passes *passes)
{
	bool is_in_doubt = false;
	gt_each(struct caller, caller, passes->callers) {
		if (!caller->has_ended_pass)
			sample(caller);
		is_in_doubt |= !caller->has_ended_pass;
	}
	return is_in_doubt;
}

void gt_forward_passes_mark(const struct gt_forward_passes *passes, struct gt_snapshot *look)
{
	gt_each(struct caller, caller, passes->callers) {
		const struct gt_process *process =
			gt_snapshot_same_process(look, caller->pid, caller->start_ticks);
		if (!caller->has_ended_pass || !process)
			continue;
		struct gt_thread *thread = gt_process_thread(process, caller->thread->tid);
		if (thread)
			thread->finished_call = true;
	}
}
