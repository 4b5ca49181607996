/* An .onnx file, without its weights. */
#ifndef GT_KERNELS_ONNX_MODEL_H
#define GT_KERNELS_ONNX_MODEL_H
#include "inspector/kernels/message.h"
#include "inspector/kernels/onnx/onnx.pb-c.h"

/**
 * Read a model, and check that the files of its weights are in @p directory. Their paths are
 * appended to @p files. Free the result with gt_message_free(). An error does not name the model.
 */
Onnx__Model *gt_onnx_model_read(struct gt_bytes bytes, const char *directory, GPtrArray *files,
				GError **error);

/** Add the names of the model's ops to the set @p ops. */
void gt_onnx_model_add_ops(const Onnx__Model *model, GHashTable *ops);

/** The standard domain has two spellings. This turns "ai.onnx" into the other, "". */
const char *gt_onnx_domain(const char *domain);

/** "Relu", or "com.microsoft:Gelu". The caller frees it. */
char *gt_onnx_op_name(const char *domain, const char *op);

#endif
