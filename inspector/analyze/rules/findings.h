/* Turn a judged stall into a finding or a sentence. */
#ifndef GT_RULES_FINDINGS_H
#define GT_RULES_FINDINGS_H
#include "inspector/analyze/graph/stall.h"

struct gt_finding *gt_stall_explain_cause(const struct gt_stall *stall, const struct gt_rule *rule,
					  const struct gt_vertex *cause, enum gt_severity severity);

/** "worker 0 (pid 4121) is in node matmul (MatMul), which is computing." */
char *gt_stall_explain_activity(const struct gt_stall *stall);

#endif
