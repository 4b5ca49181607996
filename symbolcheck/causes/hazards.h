/* Hazards: faults that get past the loader, and strike in a constructor or long after. */
#ifndef GT_CAUSES_HAZARDS_H
#define GT_CAUSES_HAZARDS_H
#include "common/base/finding.h"
#include "symbolcheck/causes/runtime.h"

/** Append the hazards of a load that succeeds. @p is_named is as in gt_plugin_result_predict(). */
void gt_hazards_find(const struct gt_simulated_runtime *runtime, const struct gt_load *load,
		     bool is_named, GPtrArray *findings);

/** These return NULL if all is well. */
struct gt_finding *gt_hazard_duplicate_proto(const struct gt_load *load);
struct gt_finding *gt_hazard_type_sizes(const struct gt_simulated_runtime *runtime,
					const struct gt_load *load);

#endif
