/* The nodes that the optimiser takes out before it looks for patterns. */
#ifndef GT_KERNELS_FOLDING_H
#define GT_KERNELS_FOLDING_H
#include "inspector/kernels/tensorflow/plan.h"

/** Whether the node only passes its input on, so that the optimiser removes it. */
bool gt_plan_node_is_pruned(const struct gt_plan_node *node);

/** Whether the node adds a constant of zeros, as an untrained bias does. */
bool gt_plan_node_adds_zeros(const struct gt_plan_node *node);

/** Whether the node scales the convolution @p producer by a constant that folds into the filter. */
bool gt_plan_node_scales_filter(const struct gt_plan_node *node,
				const struct gt_plan_node *producer);

/** Whether the node's value is known to have the shape (C) or (1, ..., 1, C). */
bool gt_plan_node_is_per_channel(const struct gt_plan_node *node);

#endif
