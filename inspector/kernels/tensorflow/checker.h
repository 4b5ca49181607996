/* The state that the stages of a model's check share, and their entry points. */
#ifndef GT_KERNELS_CHECKER_H
#define GT_KERNELS_CHECKER_H
#include "inspector/kernels/mismatch.h"
#include "inspector/kernels/tensorflow/plan.h"

struct gt_checker {
	const struct gt_plan *plan;
	const struct gt_registry *registry;
	const struct gt_model_options *options;
	struct gt_kernel_report *report;
	/** The findings that have a node which must stay in the model, and one which need not. */
	GHashTable *needed_findings, *unneeded_findings;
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

/** Advise stripping the nodes of each finding that has no needed node. */
void gt_checker_note_unneeded(const struct gt_checker *checker);

/* validate.c */

/** Whether the node's op is registered and accepts its attributes. Adds findings if not. */
bool gt_checker_validate_node(const struct gt_checker *checker, const struct gt_plan_node *node);

/** Warn of unregistered ops in functions that nothing calls. */
void gt_checker_validate_library(const struct gt_checker *checker);

/* place.c */

/** Find the node's device and kernel. A missing kernel is a finding only if @p reports_failure. */
void gt_checker_place_node(const struct gt_checker *checker, const struct gt_plan_node *node,
			   bool reports_failure);

/* refusals.c */

/** The remark on a node whose kernel might not accept it. */
#define GT_MAY_REFUSE "may refuse the node"

/** Add a finding if the node's kernel would refuse it, or a gap if that is not known. */
void gt_checker_find_refusal(const struct gt_checker *checker, const struct gt_plan_node *node,
			     const char *device_type);

/* xla.c */

/** The like for XlaCallModule, whose kernel compiles the module that the node holds. */
void gt_checker_check_xla_module(const struct gt_checker *checker, const struct gt_plan_node *node,
				 const char *device_type);

/* rewrites.c */

/** Add the nodes that the optimiser will create, and check their kernels. */
void gt_checker_predict_rewrites(const struct gt_checker *checker);

#endif
