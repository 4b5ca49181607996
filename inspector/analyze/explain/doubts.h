/* Putting what leaves a stall undecided into words. The caller frees every result. */
#ifndef GT_DOUBTS_H
#define GT_DOUBTS_H
#include "inspector/analyze/graph/stall.h"

/** A summary of an undecided @p stall. */
char *gt_doubt_summary(const struct gt_stall *stall);

/** Why @p doubt leaves a wait open, as a clause. */
char *gt_doubt_reason(const struct gt_doubt *doubt);

/** When @p stall will count as hung, as a sentence. NULL if time will not decide. */
char *gt_doubt_deadline(const struct gt_stall *stall, int64_t patience_ns);

/** Add what leaves @p stalls undecided to @p gaps, each reason once. */
void gt_doubts_add_gaps(const GPtrArray *stalls, GPtrArray *gaps);

#endif
