/* Telling the format of a model file, or what else the file is, from its contents. */
#ifndef GT_KERNELS_KIND_H
#define GT_KERNELS_KIND_H
#include "inspector/kernels/wire.h"

#define GT_CHECKPOINT_KIND                                                                         \
	"a checkpoint, which has weights and no graph; name the .meta file beside it, or export "  \
	"a SavedModel"
#define GT_KERAS_KIND "a Keras model; write a SavedModel with model.export(PATH) and check that"

/** Each of TensorFlow's formats holds the one before it as its field 2. */
enum gt_model_format {
	GT_MODEL_UNSUPPORTED,
	GT_MODEL_GRAPH_DEF,
	GT_MODEL_META_GRAPH,
	GT_MODEL_SAVED_MODEL,
	GT_MODEL_LITERT,
	GT_MODEL_ONNX,
};

struct gt_model_kind {
	enum gt_model_format format;
	bool is_text;
	const char *other; /**< For an unsupported file: a phrase to follow "FILE is". */
};

struct gt_model_kind gt_model_kind_of(const char *path, struct gt_bytes bytes);

#endif
