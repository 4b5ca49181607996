/* What the parts of a model's check share. */
#ifndef GT_KERNELS_CHECKER_H
#define GT_KERNELS_CHECKER_H
#include "inspector/kernels/plan.h"

struct gt_checker {
	const struct gt_plan *plan;
	const struct gt_registry *registry;
	const struct gt_kernel_question *question;
	struct gt_kernel_report *report;
};

/**
 * Add @p node to the finding with this summary, which is made if need be. The severity is lowered
 * if the node is outside the question. Returns the finding if it is new and so needs its evidence
 * and advice, or else NULL.
 */
struct gt_finding *gt_blame_node(const struct gt_checker *checker, const struct gt_plan_node *node,
				 const char *id, enum gt_severity severity, const char *format, ...)
	G_GNUC_PRINTF(5, 6);

/* validate.c */

/** Whether the node's op is there, and accepts its attributes. */
bool gt_validate_node(const struct gt_checker *checker, const struct gt_plan_node *node);

/** Warn of unregistered ops in functions that nothing calls. */
void gt_validate_library(const struct gt_checker *checker);

/* place.c */

/** Find the node's device and kernel. If not @p explains, a failure makes no finding. */
void gt_place_node(const struct gt_checker *checker, const struct gt_plan_node *node,
		   bool explains);

/** "T=float": the attributes that any of the op's kernels constrains. The caller frees it. */
char *gt_constrained_attributes(const struct gt_op *op, const GPtrArray *attributes);

/** Say as evidence which constraint fails, and what is registered instead. */
void gt_explain_mismatch(struct gt_finding *finding, const struct gt_op *op,
			 const char *device_type, const GPtrArray *attributes);

/* rewrites.c */

/** Add the nodes that the optimiser will create, and check their kernels. */
void gt_predict_rewrites(const struct gt_checker *checker);

#endif
