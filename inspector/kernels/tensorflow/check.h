/* Whether a runtime has a kernel for every node of a model, and for those that it will create. */
#ifndef GT_KERNELS_CHECK_H
#define GT_KERNELS_CHECK_H
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"
#include "inspector/kernels/tensorflow/read/model.h"

/** What to check. All zero means the whole model. Lists end with NULL, and may be NULL. */
struct gt_tfmodel_options {
	char *device; /**< Such as "GPU": put every node there, whatever it asks for. */
	char *tags;   /**< Which graph of a SavedModel, as "serve,gpu". */
	char **signatures, **fetches, **feeds;
	gboolean soft_placement; /**< As allow_soft_placement in a session's configuration. */
};

/**
 * Check the model at @p path. @p options may be NULL. @p registry must outlive the report.
 * Advice may have several lines. Fails if the model cannot be read or lacks what was asked for.
 */
struct gt_kernel_report *gt_tfmodel_check_file(const char *path, const struct gt_registry *registry,
					       const struct gt_tfmodel_options *options,
					       GError **error);

/** Check a model that has been read already. The report may outlive @p model. */
struct gt_kernel_report *gt_tfmodel_check(const struct gt_tfmodel *model,
					  const struct gt_registry *registry,
					  const struct gt_tfmodel_options *options, GError **error);

#endif
