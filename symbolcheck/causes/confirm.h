/* Really loading plugins, in a child, and correcting their verdicts by what happens. */
#ifndef GT_CONFIRM_H
#define GT_CONFIRM_H
#include "symbolcheck/causes/plugin.h"

/** Those of @p results that are for @p runtime, each alone. What was not tried goes in @p gaps. */
void gt_plugin_results_confirm(const GPtrArray *results, const struct gt_simulated_runtime *runtime,
			       int64_t limit_ns, GPtrArray *gaps);

/* Its two halves, for a trial of the caller's own. */

/** Add to @p chosen those that are to be tried in @p runtime, and return their paths for that. */
char **gt_plugin_results_choose(const GPtrArray *results,
				const struct gt_simulated_runtime *runtime, GPtrArray *chosen);
void gt_plugin_result_apply_trial(struct gt_plugin_result *result, GPtrArray *steps, unsigned index,
				  int64_t limit_ns, GPtrArray *gaps);

#endif
