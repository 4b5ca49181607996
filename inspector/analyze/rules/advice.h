#ifndef GT_RULES_ADVICE_H
#define GT_RULES_ADVICE_H
#include "inspector/analyze/graph/stall.h"
#include "inspector/analyze/rules/rules.h"

/**
 * The advice for @p rule in the words of the framework of @p process, or else the rule's neutral
 * advice. The threads of @p stall, which may be NULL, tell which framework and which API is in use.
 */
const char *gt_rule_advice(const struct gt_rule *rule, const struct gt_process *process,
			   const struct gt_stall *stall);

#endif
