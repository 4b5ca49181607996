#ifndef GT_RULES_ADVICE_H
#define GT_RULES_ADVICE_H
#include "inspector/analyze/rules/rules.h"

/**
 * The advice for @p rule in the words of the framework that the first of @p threads is in, or else
 * the rule's neutral advice. If @p threads is NULL or empty, the framework is that of @p process.
 */
const char *gt_rule_advice(const struct gt_rule *rule, const struct gt_process *process,
			   const GPtrArray *threads);

#endif
