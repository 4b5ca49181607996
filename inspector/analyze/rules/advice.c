#include "inspector/analyze/rules/advice.h"

#include "common/freestanding/glob.h"
#include "inspector/model/python_waits.h"

static bool fits(const struct gt_advice *row, const GPtrArray *threads)
{
	for (unsigned i = 0; threads && i < threads->len; i++) {
		const struct gt_thread *thread = threads->pdata[i];
		const char *function = row->function ? row->function : "*";
		if (row->inside ? gt_thread_is_inside(thread, row->inside, function)
				: GT_MATCHES(thread->entry, function))
			return true;
	}
	return !row->inside && !row->function;
}

const char *gt_rule_advice(const struct gt_rule *rule, const struct gt_process *process,
			   const GPtrArray *threads)
{
	const struct gt_thread *first = threads ? gt_at(threads, 0) : NULL;
	const struct gt_vocabulary *words = first ? first->vocabulary : process->vocabulary;
	if (!words || rule->traits & GT_RULE_KEEPS_ADVICE)
		return rule->advice;
	for (const struct gt_advice *row = words->advice; row && row->id; row++)
		if (g_str_equal(row->id, rule->id) && fits(row, threads))
			return row->text;
	return rule->advice;
}
