/* Whether a runtime has a kernel for every node of a model, and for those that it will create. */
#ifndef GT_KERNELS_CHECK_H
#define GT_KERNELS_CHECK_H
#include "inspector/kernels/read/model.h"
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"

/** All zero asks about the whole model. Lists end with NULL, and may be NULL. */
struct gt_kernel_question {
	char *device; /**< Such as "GPU": put every node there, whatever it asks for. */
	char *tags;   /**< Which graph of a SavedModel, as "serve,gpu". */
	char **signatures, **fetches, **feeds;
	gboolean soft_placement; /**< As allow_soft_placement in a session's configuration. */
};

/**
 * Check the model at @p path. @p question may be NULL. @p registry must outlive the report.
 * Advice may have several lines. Fails if the model cannot be read or lacks what was asked for.
 */
struct gt_kernel_report *gt_kernels_check(const char *path, const struct gt_registry *registry,
					  const struct gt_kernel_question *question,
					  GError **error);

/** The same, for a model that has been read. The report does not depend on it. */
struct gt_kernel_report *gt_kernels_check_model(const struct gt_model *model,
						const struct gt_registry *registry,
						const struct gt_kernel_question *question,
						GError **error);

#endif
