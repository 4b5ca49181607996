/* Whether an ONNX Runtime can load a model, and which kernel each node gets. */
#ifndef GT_KERNELS_ONNX_CHECK_H
#define GT_KERNELS_ONNX_CHECK_H
#include "inspector/kernels/onnx/model.h"
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"

/**
 * Turn a list such as "CUDAExecutionProvider,cpu" into the names that a registry uses. The CPU is
 * always among them, as it is in a session. @p list may be NULL.
 */
GPtrArray *gt_onnx_providers(const char *list);

/** Fill @p report. Fails if the model is not a valid graph, or exceeds the limits. */
bool gt_onnx_check(const Onnx__Model *model, const struct gt_registry *registry,
		   const char *providers, struct gt_kernel_report *report, GError **error);

#endif
