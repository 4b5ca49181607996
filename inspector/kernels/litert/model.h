/* A .tflite file, without its weights. */
#ifndef GT_KERNELS_LITERT_MODEL_H
#define GT_KERNELS_LITERT_MODEL_H
#include "inspector/kernels/bytes.h"

/** One version of an op, which nodes share. */
struct gt_litert_code {
	const char *name;
	int builtin, version;
	bool is_custom, is_used;
};

struct gt_litert_node {
	const char *name;     /**< That of its first output. */
	const char *subgraph; /**< NULL for the first one. */
	const struct gt_litert_code *code;
	bool is_unary; /**< It has one input, whose type its output shares. */
	uint8_t type;
};

struct gt_litert_model {
	GPtrArray *codes, *nodes;
	const char
		*tensor_of_type[UINT8_MAX + 1]; /**< The name of one tensor, if any has the type. */
	const char *least_release;		/**< As the converter noted it, or NULL. */
	GStringChunk *strings;
	size_t string_bytes;
};

/** An error gives the position, and no file name. */
struct gt_litert_model *gt_litert_model_read(struct gt_bytes bytes, GError **error);
void gt_litert_model_free(struct gt_litert_model *model);

/** Add to the set @p ops every name by which a registry or the agent may know the model's ops. */
void gt_litert_model_add_ops(const struct gt_litert_model *model, GHashTable *ops);

#endif
