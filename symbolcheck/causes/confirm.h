/* Really loading plugins, in a child, and correcting their verdicts by what happens. */
#ifndef GT_CONFIRM_H
#define GT_CONFIRM_H
#include "symbolcheck/causes/verdict.h"

/**
 * Those of @p verdicts that are for @p runtime. @p how gives the limit and the emulated processor.
 * What could not be tried goes in @p gaps.
 */
void gt_verdicts_confirm(const GPtrArray *verdicts, const struct gt_runtime *runtime,
			 const struct gt_trial_options *how, GPtrArray *gaps);

#endif
