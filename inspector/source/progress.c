#include "inspector/source/progress.h"

#include "common/freestanding/glob.h"
#include "inspector/model/python_waits.h"

enum sameness {
	ANOTHER_CALL,
	LIKE_CALL, /**< One long call, or one of many that are made from the same line. */
	SAME_CALL,
};

static bool run_the_same_nodes(const struct gt_step *earlier, const struct gt_step *later)
{
	for (unsigned i = 0; i < later->nodes->len; i++) {
		const struct gt_node *then = gt_at(earlier->nodes, i),
				     *now = later->nodes->pdata[i];
		if (!then || !g_str_equal(then->name, now->name) || then->needs != now->needs ||
		    (then->state == GT_NODE_RUNNING) != (now->state == GT_NODE_RUNNING))
			return false;
	}
	return true;
}

static const struct gt_step *same_step_in(const struct gt_process *process,
					  const struct gt_step *step)
{
	gt_each(struct gt_step, other, process->steps)
		if (other->address == step->address && other->id == step->id)
			return other;
	return NULL;
}

/* Python code that a kernel calls back lies within the call, and may move while that lasts. */
static unsigned frames_outside_call(const struct gt_process *process,
				    const struct gt_thread *thread)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	unsigned evaluations = 0, inside = 0;
	for (unsigned i = 0; stack && i < stack->frames->len; i++) {
		const char *function = ((struct gt_frame *)stack->frames->pdata[i])->function;
		evaluations += GT_MATCHES(function, "_PyEval_EvalFrameDefault*");
		inside = g_strcmp0(function, thread->entry) == 0 ? evaluations : inside;
	}
	unsigned first = 0;
	for (; inside && first < thread->python->len; first++)
		inside -= ((struct gt_python_frame *)thread->python->pdata[first])->entry;
	return thread->python->len - first;
}

/* A frame cannot move, or change a variable, until the call that it has made returns. */
static bool has_returned(const struct gt_thread *then, unsigned outermost_frames,
			 const struct gt_thread *now)
{
	for (int64_t i = 1; i <= outermost_frames; i++) {
		const struct gt_python_frame *before = gt_at(then->python, then->python->len - i),
					     *after = gt_at(now->python, now->python->len - i);
		if (!after || before->digest != after->digest)
			return true;
	}
	return false;
}

static enum sameness compare_calls(const struct gt_process *earlier, const struct gt_process *later,
				   const struct gt_thread *thread)
{
	const struct gt_thread *then = gt_process_thread(earlier, thread->tid);
	if (!then || g_strcmp0(then->entry, thread->entry) != 0)
		return ANOTHER_CALL;
	if (thread->call_ns != GT_ABSENT && then->call_ns != GT_ABSENT)
		return thread->calls == then->calls ? SAME_CALL : ANOTHER_CALL;
	if (then->step || thread->step)
		return then->step == thread->step ? SAME_CALL : ANOTHER_CALL;
	bool has_id = false;
	gt_each(struct gt_step, step, later->steps)
		if (step->caller == thread->tid && step->id) {
			if (same_step_in(earlier, step))
				return SAME_CALL;
			has_id = true;
		}
	if (has_id || has_returned(then, frames_outside_call(earlier, then), thread))
		return ANOTHER_CALL;
	// That a thread woke proves nothing, since a signal or a profiler wakes it too.
	bool stayed_blocked =
		thread->wakeups == 0 && thread->wait != GT_WAIT_NONE && thread->wait != GT_WAIT_GIL;
	return stayed_blocked ? SAME_CALL : LIKE_CALL;
}

/* A stack that was cut, or not taken, may lack the very frames of the call. */
static bool is_whole(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_stack *stack = thread ? gt_at(process->stacks, thread->stack) : NULL;
	return stack && !stack->cut;
}

static bool has_finished_call(const struct gt_process *earlier, const struct gt_process *later,
			      const struct gt_thread *thread)
{
	const struct gt_thread *then = gt_process_thread(earlier, thread->tid);
	if (earlier->progress != GT_ABSENT && thread->calls > MAX(then ? then->calls : 0, 0))
		return true;
	// If one look has only part of the stack, the thread may have been in the call all along.
	bool is_unseen = then && !thread->entry != !then->entry && later->stacks->len &&
			 !(thread->entry ? is_whole(earlier, then) : is_whole(later, thread)) &&
			 earlier->progress == GT_ABSENT;
	return !is_unseen && (thread->entry || (then && then->entry)) &&
	       compare_calls(earlier, later, thread) == ANOTHER_CALL;
}

/* Whether the end of this wait means that work was done. Polling for a lock or file does not. */
static bool waits_for_work(const struct gt_thread *thread)
{
	switch (thread->object) {
	case GT_OBJECT_NONE:
		return !thread->entry &&
		       (thread->wait == GT_WAIT_CONDITION || thread->wait == GT_WAIT_SPIN);
	case GT_OBJECT_BARRIER:
	case GT_OBJECT_EMPTY_QUEUE:
	case GT_OBJECT_FULL_QUEUE:
	case GT_OBJECT_FUTURE:
	case GT_OBJECT_POOL_RESULT:
	case GT_OBJECT_QUEUE_TASKS:
		return true;
	default:
		return false;
	}
}

static bool has_filtered(const struct gt_thread *then, const struct gt_thread *now)
{
	gt_each(struct gt_stage, before, then->stages)
		gt_each(struct gt_stage, after, now->stages)
			if (before->address == after->address && before->dropped != GT_ABSENT &&
			    after->dropped > before->dropped)
				return true;
	return false;
}

static bool has_finished_wait(const struct gt_thread *then, const struct gt_process *later,
			      const struct gt_thread *now)
{
	if (then && has_filtered(then, now))
		return true;
	if (then && then->object == GT_OBJECT_BATCH)
		return now->batch != then->batch;
	if (!then || !now->python->len || !waits_for_work(then))
		return false;
	// The first look came just before the watch began, so allow one more second.
	bool may_have_timed_out =
		then->timeout_ns != GT_ABSENT &&
		then->timeout_ns - MAX(then->blocked_ns, 0) < later->watched_ns + GT_SECOND;
	return !may_have_timed_out && has_returned(then, then->python->len, now);
}

static bool have_grown(int64_t count_then, int64_t count_now)
{
	return count_then != GT_ABSENT && count_now != GT_ABSENT && count_now != count_then;
}

static bool is_only_user_thread(const struct gt_process *process, const struct gt_thread *thread)
{
	gt_each(struct gt_thread, other, process->threads)
		if (other != thread && other->role == GT_ROLE_APPLICATION &&
		    gt_thread_runs_user_code(other))
			return false;
	return thread->tid == process->pid || gt_thread_runs_user_code(thread);
}

static bool has_finished_forward_pass(const struct gt_thread *then, const struct gt_thread *now)
{
	if (!then->python->len || !now->python->len)
		return false;
	return has_returned(then, gt_thread_frames_outside_model(then), now) ||
	       (now->wait == GT_WAIT_NONE &&
		has_returned(now, gt_thread_frames_outside_model(now), then));
}

/*
 * A framework without steps counts the work of the whole process, so the thread that did it is told
 * by its having moved.
 */
static bool has_finished_work(const struct gt_process *earlier, const struct gt_process *later,
			      const struct gt_thread *thread)
{
	const struct gt_thread *then = gt_process_thread(earlier, thread->tid);
	if (!then || thread->role != GT_ROLE_APPLICATION ||
	    (thread->wakeups <= 0 && thread->cpu_ns <= 0) ||
	    (thread->batch != GT_ABSENT && thread->batch == then->batch &&
	     thread->object == GT_OBJECT_BATCH &&
	     !have_grown(earlier->finished_work, later->finished_work)))
		return false;
	const struct gt_step *before = gt_process_step_of(earlier, then),
			     *after = gt_process_step_of(later, thread);
	bool has_moved = thread->python->len && has_returned(then, then->python->len, thread);
	const struct gt_node *awaited = before ? gt_at(before->nodes, 0) : NULL;
	bool is_same_wait = before && after && run_the_same_nodes(before, after);
	if (is_same_wait && awaited && awaited->action == GT_ACTION_COLLECTIVE)
		return false;
	if ((before && has_moved) || has_finished_forward_pass(then, thread))
		return true;
	bool only_polls = then->wait == GT_WAIT_SLEEP && thread->wait == GT_WAIT_SLEEP;
	return have_grown(earlier->finished_work, later->finished_work) &&
	       (is_only_user_thread(later, thread) ||
		(has_moved && !only_polls && gt_thread_runs_user_code(thread)));
}

static bool counts_work(const struct gt_process *earlier, const struct gt_process *later)
{
	return earlier->finished_work != GT_ABSENT && later->finished_work != GT_ABSENT &&
	       !gt_process_runs_graphs(later);
}

void gt_progress_compare(const struct gt_process *earlier, struct gt_process *later)
{
	gt_each(struct gt_thread, thread, later->threads) {
		thread->finished_call = counts_work(earlier, later)
						? has_finished_work(earlier, later, thread)
						: has_finished_call(earlier, later, thread);
		thread->finished_wait =
			has_finished_wait(gt_process_thread(earlier, thread->tid), later, thread);
	}
	gt_each(struct gt_step, step, later->steps) {
		const struct gt_step *then = same_step_in(earlier, step);
		step->moved = !then || !run_the_same_nodes(then, step) ||
			      have_grown(then->progress, step->progress);
	}
	gt_each(struct gt_resource, resource, later->resources) {
		const struct gt_resource *then = gt_process_resource(earlier, resource->name);
		resource->moved = then && (then->holds != resource->holds ||
					   have_grown(then->changes, resource->changes));
	}
}

static bool is_in_doubt(const struct gt_process *earlier, const struct gt_process *later,
			const struct gt_thread *thread)
{
	return thread->entry && !thread->finished_call && !counts_work(earlier, later) &&
	       compare_calls(earlier, later, thread) == LIKE_CALL;
}

/* Whether the thread has advanced since the first look, and now waits for work. */
static bool has_begun_to_wait(const struct gt_process *earlier, const struct gt_thread *thread)
{
	const struct gt_thread *then = gt_process_thread(earlier, thread->tid);
	return then && !thread->finished_wait && thread->role == GT_ROLE_APPLICATION &&
	       waits_for_work(thread) && thread->timeout_ns == GT_ABSENT &&
	       has_returned(then, then->python->len, thread);
}

bool gt_progress_has_doubt(const struct gt_process *earlier, const struct gt_process *later)
{
	gt_each(struct gt_thread, thread, later->threads)
		if (is_in_doubt(earlier, later, thread) || has_begun_to_wait(earlier, thread))
			return true;
	return false;
}

void gt_progress_add_look(const struct gt_process *earlier, struct gt_process *later,
			  const struct gt_process *extra)
{
	later->stopped_ns = MAX(later->stopped_ns, extra->stopped_ns);
	gt_each(struct gt_thread, thread, later->threads) {
		const struct gt_thread *seen = gt_process_thread(extra, thread->tid);
		if (is_in_doubt(earlier, later, thread) && is_whole(extra, seen))
			thread->finished_call =
				!seen->entry ||
				has_returned(thread, frames_outside_call(later, thread), seen);
		if (seen && has_begun_to_wait(earlier, thread))
			thread->finished_wait = has_finished_wait(thread, later, seen);
	}
}
