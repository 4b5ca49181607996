#ifndef GT_RULES_ADVICE_H
#define GT_RULES_ADVICE_H
#include "inspector/analyze/rules/rules.h"

/**
 * The advice for @p rule in the words of the framework that @p thread is in, or else the rule's
 * neutral advice. Without a thread, the framework is that of @p process.
 */
const char *gt_rule_advice(const struct gt_rule *rule, const struct gt_process *process,
			   const struct gt_thread *thread);

#endif
