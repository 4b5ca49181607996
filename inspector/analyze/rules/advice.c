#include "inspector/analyze/rules/advice.h"

#include "common/freestanding/glob.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/model/python_waits.h"

static bool is_in(const struct gt_advice *row, const struct gt_process *process,
		  const struct gt_thread *thread)
{
	if (row->inside)
		return gt_thread_is_inside(thread, row->inside,
					   row->function ? row->function : "*");
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	for (unsigned i = 0; stack && i < stack->frames->len; i++)
		if (GT_MATCHES(gt_stack_frame(stack, i)->function, row->function))
			return true;
	return false;
}

/* The API in use may show only in another thread on the way to the cause. */
static bool fits(const struct gt_advice *row, const struct gt_stall *stall)
{
	if (!row->inside && !row->function)
		return true;
	if (!stall || !stall->user)
		return false;
	const struct gt_vertex *rejoins;
	g_autoptr(GPtrArray) path = gt_stall_path(stall, &rejoins);
	gt_each(struct gt_vertex, vertex, path)
		if (vertex->thread && is_in(row, vertex->process, vertex->thread))
			return true;
	return is_in(row, stall->process, stall->user);
}

const char *gt_rule_advice(const struct gt_rule *rule, const struct gt_process *process,
			   const struct gt_stall *stall)
{
	const struct gt_vocabulary *words =
		stall && stall->thread ? stall->thread->vocabulary : process->vocabulary;
	if (!words || rule->traits & GT_RULE_KEEPS_ADVICE)
		return rule->advice;
	for (const struct gt_advice *row = words->advice; row && row->id; row++)
		if (g_str_equal(row->id, rule->id) && fits(row, stall))
			return row->text;
	return rule->advice;
}
