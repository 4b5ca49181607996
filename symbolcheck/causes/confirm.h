/* Really loading plugins, in a child, and correcting their verdicts by what happens. */
#ifndef GT_CONFIRM_H
#define GT_CONFIRM_H
#include "symbolcheck/causes/batch.h"

/** Load each plugin alone into its runtime. What could not be tried becomes a gap of the batch. */
void gt_batch_confirm(struct gt_batch *batch, int64_t limit_ns);

/* Its two halves, for a trial of the caller's own. */

/** Add to @p chosen those that are to be tried in @p runtime, and return their paths for that. */
char **gt_plugin_results_choose(const GPtrArray *results,
				const struct gt_simulated_runtime *runtime, GPtrArray *chosen);
void gt_plugin_result_apply_trial(struct gt_plugin_result *result, GPtrArray *steps, unsigned index,
				  int64_t limit_ns, GPtrArray *gaps);

#endif
