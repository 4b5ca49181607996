/* Whether a LiteRT has every op of a model, in the version that the model asks for. */
#ifndef GT_KERNELS_LITERT_CHECK_H
#define GT_KERNELS_LITERT_CHECK_H
#include "inspector/kernels/litert/model.h"
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"

void gt_litert_check(const struct gt_litert_model *model, const struct gt_registry *registry,
		     struct gt_kernel_report *report);

#endif
