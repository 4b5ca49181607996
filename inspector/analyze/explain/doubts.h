/* Text that says why a stall is undecided. The caller frees every result. */
#ifndef GT_DOUBTS_H
#define GT_DOUBTS_H
#include "inspector/analyze/graph/stall.h"

/** Summarise an undecided @p stall. */
char *gt_doubt_summary(const struct gt_stall *stall);

/** Return a clause that says why @p doubt keeps a wait from counting as hung. */
char *gt_doubt_reason(const struct gt_doubt *doubt);

/** Return a sentence that says when @p stall will count as hung, or NULL if it never will. */
char *gt_doubt_deadline(const struct gt_stall *stall, int64_t patience_ns);

/** Add what leaves @p stalls undecided to @p gaps, each reason once. */
void gt_doubts_add_gaps(const GPtrArray *stalls, GPtrArray *gaps);

#endif
