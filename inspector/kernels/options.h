/* What the user asks about a model of any format. */
#ifndef GT_KERNELS_OPTIONS_H
#define GT_KERNELS_OPTIONS_H
#include <glib.h>

/** What to check. All zero means the whole model. Lists end with NULL, and may be NULL. */
struct gt_model_options {
	/** Such as "GPU": put every node there. For ONNX, the providers in order, as "CUDA,CPU". */
	char *device;

	/* The rest is for TensorFlow's models only. */
	char *tags; /**< Which graph of a SavedModel, as "serve,gpu". */
	char **signatures, **fetches, **feeds;
	gboolean soft_placement; /**< As allow_soft_placement in a session's configuration. */
};

#endif
