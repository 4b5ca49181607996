/* A model file, without its weights. */
#ifndef GT_KERNELS_MODEL_H
#define GT_KERNELS_MODEL_H
#include "inspector/kernels/read/message.h"

struct gt_model {
	char *path;
	ProtobufCMessage *message; /**< Owns the rest. */
	const Tf__GraphDef *graph;
	const Tf__MetaGraphDef *meta; /**< NULL for a bare graph. */
};

/**
 * Read a GraphDef, a MetaGraph, or a SavedModel or its directory, binary or text. @p tags, as
 * "serve,gpu", picks a graph of a SavedModel; NULL takes that for "serve", or else the first.
 */
struct gt_model *gt_model_read(const char *path, const char *tags, GError **error);
void gt_model_free(struct gt_model *model);
typedef struct gt_model gt_model;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_model, gt_model_free)

/** Map a regular file, so that what is skipped of it is never read. */
GBytes *gt_file_map(const char *path, GError **error);
struct gt_span gt_span_of(GBytes *bytes);

#endif
