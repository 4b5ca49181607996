/* The nodes that the optimiser takes out before it looks for patterns. */
#ifndef GT_KERNELS_FOLDING_H
#define GT_KERNELS_FOLDING_H
#include "inspector/kernels/plan.h"

/** Whether it only passes its input on. */
bool gt_node_is_pruned(const struct gt_plan_node *node);

/** Whether it adds a constant of zeros, as an untrained bias does. */
bool gt_node_adds_zeros(const struct gt_plan_node *node);

/** Whether it multiplies the result of @p producer by what can be folded into its filter. */
bool gt_node_scales_filter(const struct gt_plan_node *node, const struct gt_plan_node *producer);

/** Whether its value is known to have one dimension, or ones and then the channels. */
bool gt_node_is_per_channel(const struct gt_plan_node *node);

#endif
