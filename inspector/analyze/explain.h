/* Putting a judged stall into a finding, a gap or a sentence. */
#ifndef GT_EXPLAIN_H
#define GT_EXPLAIN_H
#include "inspector/analyze/stall.h"

struct gt_finding *gt_explain_cause(const struct gt_stall *stall, const struct gt_rule *rule,
				    const struct gt_vertex *cause, enum gt_severity severity);

/** A summary of an undecided @p stall. */
char *gt_explain_doubt(const struct gt_stall *stall);

/** Add what leaves @p stalls undecided to @p gaps, each reason once. */
void gt_explain_gaps(const GPtrArray *stalls, GPtrArray *gaps);

/** "worker 0 (pid 4121) is in node matmul (MatMul), which is computing." */
char *gt_explain_activity(const struct gt_stall *stall);

#endif
