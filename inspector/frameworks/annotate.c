#include "inspector/frameworks/annotate.h"

#include <string.h>

#include "inspector/frameworks/frames.h"

/* The neutral form is "JOB INDEX", as in "rank 2". */
static bool parse_plain_task(const char *task, struct gt_task_id *ret)
{
	const char *space = strrchr(task, ' ');
	gint64 index;
	if (!space || space == task ||
	    !g_ascii_string_to_signed(space + 1, 10, 0, INT32_MAX, &index, NULL))
		return false;
	g_autofree char *job = g_strndup(task, (size_t)(space - task));
	*ret = (struct gt_task_id){ g_intern_string(job), index, false };
	return true;
}

static struct gt_task_id parse_task(const char *task)
{
	struct gt_task_id id = { 0 };
	if (!task)
		return id;
	for (const struct gt_framework *const *each = gt_frameworks; *each; each++)
		if ((*each)->parse_task && (*each)->parse_task(task, &id))
			return id;
	parse_plain_task(task, &id);
	return id;
}

static void annotate_tasks(struct gt_process *process)
{
	process->task_id = parse_task(process->task);
	// The processes of a cluster share their members, so most have been done already.
	gt_each(struct gt_member, member, process->members)
		if (!member->task_id.job)
			member->task_id = parse_task(member->task);
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes)
			node->peer_id = parse_task(node->peer);
}

static const struct gt_framework *find_framework(const char *id)
{
	const struct gt_framework *const *each = gt_frameworks;
	while (*each && g_strcmp0((*each)->id, id) != 0)
		each++;
	return *each;
}

/* In a process with several frameworks, a thread belongs to the one that it has called. */
static const struct gt_vocabulary *vocabulary_of(const struct gt_process *process,
						 const struct gt_thread *thread)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	for (unsigned i = 0; stack && thread->wait == GT_WAIT_SERVER && i < stack->frames->len; i++)
		if (gt_stack_frame(stack, i)->facts.kinds & GT_FRAME_SERVER)
			return gt_stack_frame(stack, i)->facts.vocabulary;
	return thread->entry_facts.vocabulary ? thread->entry_facts.vocabulary
					      : process->vocabulary;
}

static void annotate_threads(struct gt_process *process)
{
	gt_stacks_annotate(process->stacks, gt_frameworks);
	const struct gt_thread *last = NULL;
	gt_each(struct gt_thread, thread, process->threads) {
		gt_thread_annotate_python(thread, gt_frameworks);
		bool is_alike = last && g_strcmp0(last->entry, thread->entry) == 0;
		thread->entry_facts = is_alike ? last->entry_facts
					       : gt_function_facts(thread->entry, gt_frameworks);
		last = thread->entry ? thread : last;
		thread->vocabulary = vocabulary_of(process, thread);
	}
	gt_each(struct gt_failure, failure, process->failures)
		failure->entry_facts = gt_function_facts(failure->entry, gt_frameworks);
}

void gt_process_annotate(struct gt_process *process)
{
	const struct gt_framework *framework = find_framework(process->runtime);
	process->vocabulary = framework ? &framework->vocabulary : NULL;
	annotate_threads(process);
	annotate_tasks(process);
	// An instrumented runtime that has no descriptor reports its pools, if it has any.
	process->lost_threads = process->forked && (!framework || framework->starts_pools) &&
				gt_process_pool_size(process, 0) == 0;
	for (const struct gt_framework *const *each = gt_frameworks; *each; each++)
		if ((*each)->annotate)
			(*each)->annotate(process);
}
