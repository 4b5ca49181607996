#include "inspector/analyze/rules/advice.h"

#include "inspector/model/python_waits.h"

const char *gt_rule_advice(const struct gt_rule *rule, const struct gt_process *process,
			   const struct gt_thread *thread)
{
	const struct gt_vocabulary *words = thread ? thread->vocabulary : process->vocabulary;
	if (!words || rule->traits & GT_RULE_KEEPS_ADVICE)
		return rule->advice;
	for (const struct gt_advice *row = words->advice; row && row->id; row++)
		if (g_str_equal(row->id, rule->id) &&
		    (!row->inside || (thread && gt_thread_is_inside(thread, row->inside, "*"))))
			return row->text;
	return rule->advice;
}
