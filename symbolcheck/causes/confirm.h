/* Really loading plugins, in a child, and correcting their verdicts by what happens. */
#ifndef GT_CONFIRM_H
#define GT_CONFIRM_H
#include "symbolcheck/causes/verdict.h"

/** Those of @p verdicts that are for @p runtime, each alone. What was not tried goes in @p gaps. */
void gt_verdicts_confirm(const GPtrArray *verdicts, const struct gt_runtime *runtime,
			 int64_t limit_ns, GPtrArray *gaps);

/* Its two halves, for a trial of the caller's own. */

/** Add to @p chosen those that are to be tried in @p runtime, and return their paths for that. */
char **gt_verdicts_choose(const GPtrArray *verdicts, const struct gt_runtime *runtime,
			  GPtrArray *chosen);
void gt_verdict_take_trial(struct gt_verdict *verdict, GPtrArray *steps, unsigned index,
			   int64_t limit_ns, GPtrArray *gaps);

#endif
