/* Finding an installed runtime of any format, and reading its registry. */
#ifndef GT_KERNELS_FORMATS_RUNTIME_H
#define GT_KERNELS_FORMATS_RUNTIME_H
#include "inspector/kernels/formats/ask.h"

#define GT_FRAMEWORK_CHOICES                                                                       \
	"tensorflow, litert, ai-edge-litert, tflite-runtime, tf.lite or onnxruntime"

/** Whether @p framework is one of GT_FRAMEWORK_CHOICES. If so, set @p family. */
bool gt_framework_choice_parse(const char *framework, enum gt_model_family *family);

/** Read the registry from the cache, or else from the runtime in a child process. */
struct gt_registry *gt_registry_request_run(const struct gt_registry_request *request,
					    GError **error);

#endif
