/* What TensorFlow's ops mean for waiting. */
#ifndef GT_TF_OPS_H
#define GT_TF_OPS_H
#include <stdbool.h>

#include "common/freestanding/dataflow.h"

struct gt_tf_op {
	const char *pattern;
	enum gt_action action;
	enum gt_resource_kind resource;
};

const struct gt_tf_op *gt_tf_op_of(const char *op);

static inline bool gt_action_uses_resource(enum gt_action action)
{
	return action == GT_ACTION_TAKE || action == GT_ACTION_GIVE || action == GT_ACTION_LOCK ||
	       action == GT_ACTION_UNLOCK;
}

#endif
