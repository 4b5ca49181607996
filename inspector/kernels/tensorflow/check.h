/* Whether a runtime has a kernel for every node of a model, and for those that it will create. */
#ifndef GT_KERNELS_CHECK_H
#define GT_KERNELS_CHECK_H
#include "inspector/kernels/options.h"
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"
#include "inspector/kernels/tensorflow/read/model.h"

/** Fails if the model is not a valid graph, or lacks what was asked for. */
struct gt_kernel_report *gt_tfmodel_check(const struct gt_tfmodel *model,
					  const struct gt_registry *registry,
					  const struct gt_model_options *options, GError **error);

#endif
