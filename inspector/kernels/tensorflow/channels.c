#include "inspector/kernels/tensorflow/channels.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"

enum {
	MOST_HOPS = 32,
	LAST_AXIS = 3,
	FILTER_INPUT_AXIS = 2,
};

/* Only a node with one output of four axes counts. Returns 0 if it records no such size. */
static int64_t recorded_size(const struct gt_plan_node *node, int axis)
{
	static const char *const names[] = { "value", "shape", "_output_shapes" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const char *shape = gt_attribute_value(node->attributes, names[i]);
		if (!shape || strchr(shape, '|'))
			continue;
		g_auto(GStrv) sizes = g_strsplit(shape + strspn(shape, "[("), ",", LAST_AXIS + 2);
		int64_t size = g_strv_length(sizes) == LAST_AXIS + 1
				       ? g_ascii_strtoll(sizes[axis], NULL, 10)
				       : 0;
		if (size > 0)
			return size;
	}
	return 0;
}

static const struct gt_plan_node *passed_for(const struct gt_plan_node *argument)
{
	const struct gt_plan_body *body = argument->body;
	unsigned index;
	return body->caller && g_ptr_array_find(body->arguments, argument, &index)
		       ? gt_at(body->caller->inputs, index)
		       : NULL;
}

static bool is_channels_last_conv(const struct gt_plan_node *node)
{
	return g_str_equal(node->def->op, "Conv2D") && node->data_inputs == 2 &&
	       GT_MATCHES(gt_attribute_value(node->attributes, "data_format"), "NHWC");
}

/* Broadcasting can add channels. That may hide groups, but never makes them up. */
static bool keeps_size(const struct gt_plan_node *node, int axis)
{
	const char *op = node->def->op;
	if (gt_attribute_is_allowed("Identity|ReadVariableOp|Cast", op))
		return true;
	if (axis != LAST_AXIS)
		return false;
	if (GT_MATCHES(op, "MaxPool", "AvgPool"))
		return GT_MATCHES(gt_attribute_value(node->attributes, "ksize"), "*|1]");
	return GT_MATCHES(op, "BiasAdd", "Add", "AddV2", "Sub", "Mul", "Relu", "Relu6", "Elu",
			  "LeakyRelu", "Sigmoid", "Tanh", "FusedBatchNorm", "FusedBatchNormV[23]",
			  "SpaceToBatchND");
}

static int64_t size_along(const struct gt_plan_node *node, int axis)
{
	for (int hops = 0; node && hops < MOST_HOPS; hops++) {
		int64_t size = node->def ? recorded_size(node, axis) : 0;
		if (size)
			return size;
		if (!node->def)
			node = passed_for(node);
		else if (axis == LAST_AXIS && is_channels_last_conv(node))
			node = gt_at(node->inputs, 1);
		else if (keeps_size(node, axis))
			node = gt_at(node->inputs, 0);
		else
			break;
	}
	return 0;
}

int64_t gt_plan_node_conv_groups(const struct gt_plan_node *node)
{
	if (!is_channels_last_conv(node))
		return 0;
	int64_t per_group = size_along(node->inputs->pdata[1], FILTER_INPUT_AXIS);
	return per_group ? size_along(node->inputs->pdata[0], LAST_AXIS) / per_group : 0;
}
