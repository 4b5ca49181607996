/* The channels of images, as far as a model's recorded shapes and its filters tell them. */
#ifndef GT_KERNELS_CHANNELS_H
#define GT_KERNELS_CHANNELS_H
#include "inspector/kernels/tensorflow/plan.h"

/** The groups of a Conv2D with its channels last. 0 for another node, or if shapes are unknown. */
int64_t gt_plan_node_conv_groups(const struct gt_plan_node *node);

#endif
