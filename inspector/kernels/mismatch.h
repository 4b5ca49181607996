/* Saying why none of an op's kernels fits a node. */
#ifndef GT_KERNELS_MISMATCH_H
#define GT_KERNELS_MISMATCH_H
#include "inspector/kernels/registry.h"

/** The attributes that the op's kernels constrain, as " with T=float". The caller frees it. */
char *gt_op_constrained_attributes(const struct gt_op *op, const GPtrArray *attributes);

/** Add evidence that says which constraint fails, and which kernels are registered instead. */
void gt_op_explain_mismatch(struct gt_finding *finding, const struct gt_op *op,
			    const char *device_type, const GPtrArray *attributes);

/** Add the evidence "LEAD a, b and c.", unless there are no @p items. */
void gt_finding_add_listing(struct gt_finding *finding, const char *lead, const GPtrArray *items);

#endif
