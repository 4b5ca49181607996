/* Really loading plugins, in a child, and correcting the predictions by what happens. */
#ifndef GT_CONFIRM_H
#define GT_CONFIRM_H
#include "symbolcheck/causes/batch.h"

/** Load each plugin alone into its runtime. What could not be tried becomes a gap of the batch. */
void gt_batch_confirm(struct gt_batch *batch, int64_t limit_ns);

/* These two are for a caller that runs the trial itself. */

/** Add to @p chosen the results of the plugins to try in @p runtime, and return their paths. */
char **gt_plugin_results_choose(const GPtrArray *results,
				const struct gt_simulated_runtime *runtime, GPtrArray *chosen);
void gt_plugin_result_apply_trial(struct gt_plugin_result *result, GPtrArray *steps, unsigned index,
				  int64_t limit_ns, GPtrArray *gaps);

#endif
