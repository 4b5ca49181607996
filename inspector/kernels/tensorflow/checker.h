/* The state that the stages of a model's check share, and their entry points. */
#ifndef GT_KERNELS_CHECKER_H
#define GT_KERNELS_CHECKER_H
#include "inspector/kernels/tensorflow/plan.h"

struct gt_checker {
	const struct gt_plan *plan;
	const struct gt_registry *registry;
	const struct gt_tfmodel_options *options;
	struct gt_kernel_report *report;
};

/**
 * Add @p node to the finding with this summary, and create the finding if need be. An error becomes
 * a warning if the node is out of scope. Returns the finding if it is new, and so still needs its
 * evidence and advice, or else NULL.
 */
struct gt_finding *gt_checker_add_finding(const struct gt_checker *checker,
					  const struct gt_plan_node *node, const char *id,
					  enum gt_severity severity, const char *format, ...)
	G_GNUC_PRINTF(5, 6);

/* validate.c */

/** Whether the node's op is registered and accepts its attributes. Adds findings if not. */
bool gt_checker_validate_node(const struct gt_checker *checker, const struct gt_plan_node *node);

/** Warn of unregistered ops in functions that nothing calls. */
void gt_checker_validate_library(const struct gt_checker *checker);

/* place.c */

/** Find the node's device and kernel. A missing kernel is a finding only if @p reports_failure. */
void gt_checker_place_node(const struct gt_checker *checker, const struct gt_plan_node *node,
			   bool reports_failure);

/** The attributes that the op's kernels constrain, as " with T=float". The caller frees it. */
char *gt_op_constrained_attributes(const struct gt_op *op, const GPtrArray *attributes);

/** Add evidence that says which constraint fails, and which kernels are registered instead. */
void gt_op_explain_mismatch(struct gt_finding *finding, const struct gt_op *op,
			    const char *device_type, const GPtrArray *attributes);

/* rewrites.c */

/** Add the nodes that the optimiser will create, and check their kernels. */
void gt_checker_predict_rewrites(const struct gt_checker *checker);

#endif
