/* What gets past the loader, and fails in a constructor or long after. */
#ifndef GT_LATER_H
#define GT_LATER_H
#include "common/base/finding.h"
#include "symbolcheck/causes/runtime.h"

/** @p is_named: the user means it as a plugin, and it is not just one file of a package. */
void gt_check_later(const struct gt_runtime *runtime, const struct gt_load *load, bool is_named,
		    GPtrArray *findings);

/** These return NULL if all is well. */
struct gt_finding *gt_check_descriptors(const struct gt_load *load);
struct gt_finding *gt_check_type_sizes(const struct gt_runtime *runtime,
				       const struct gt_load *load);

#endif
