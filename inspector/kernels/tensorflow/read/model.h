/* A model file, without its weights. */
#ifndef GT_KERNELS_MODEL_H
#define GT_KERNELS_MODEL_H
#include "inspector/kernels/kind.h"
#include "inspector/kernels/tensorflow/read/message.h"

struct gt_tfmodel {
	ProtobufCMessage *message; /**< Owns the rest. */
	const Tf__GraphDef *graph;
	const Tf__MetaGraphDef *meta; /**< NULL for a bare graph. */
};

/**
 * Read a GraphDef, a MetaGraph, or a SavedModel, binary or text. @p tags, as
 * "serve,gpu", picks a graph of a SavedModel; NULL takes that for "serve", or else the first.
 */
struct gt_tfmodel *gt_tfmodel_read(struct gt_bytes bytes, struct gt_model_kind kind,
				   const char *tags, GError **error);
void gt_tfmodel_free(struct gt_tfmodel *model);
typedef struct gt_tfmodel gt_tfmodel;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_tfmodel, gt_tfmodel_free)

#endif
