/* What a file is, going by what is in it. */
#ifndef GT_KERNELS_KIND_H
#define GT_KERNELS_KIND_H
#include "inspector/kernels/read/wire.h"

#define GT_CHECKPOINT_KIND                                                                         \
	"a checkpoint, which has weights and no graph; name the .meta file beside it, or export "  \
	"a SavedModel"
#define GT_KERAS_KIND "a Keras model; write a SavedModel with model.export(PATH) and check that"

struct gt_file_kind {
	const ProtobufCMessageDescriptor *type; /**< GraphDef, MetaGraphDef, SavedModel or NULL. */
	bool is_text;
	const char *other; /**< If there is no type: what it is instead, to follow "is". */
};

struct gt_file_kind gt_file_kind_of(const char *path, struct gt_span bytes);

#endif
