/* From a tensorflow::OpKernel to the node that it runs. Offsets are learnt from the target. */
#ifndef GT_TF_KERNEL_H
#define GT_TF_KERNEL_H
#include "common/freestanding/layout/containers.h"

/** Offsets that lead from a kernel to its names. Start with all of them zero. */
struct gt_tf_kernel_layout {
	uint64_t properties; /**< In OpKernel: the pointer to whatever holds the NodeDef. */
	uint64_t node_def;   /**< In that holder. */
	uint64_t name;	     /**< In NodeDef. The op follows. */
};

struct gt_tf_node_def {
	uint64_t address;
	struct gt_string name, op;
};

bool gt_tf_is_kernel(const struct gt_peek *peek, uint64_t object);

/** Read the NodeDef of @p kernel, learning @p layout on first use. */
bool gt_tf_kernel_node_def(const struct gt_peek *peek, struct gt_tf_kernel_layout *layout,
			   uint64_t kernel, struct gt_tf_node_def *ret);

/**
 * Visit the attributes that are strings, integers, booleans, types or functions, as text.
 * Tensors are never read.
 */
bool gt_tf_kernel_attributes(const struct gt_peek *peek, const struct gt_tf_kernel_layout *layout,
			     uint64_t node_def,
			     void (*visit)(const char *name, const char *value, void *data),
			     void *data);

#endif
