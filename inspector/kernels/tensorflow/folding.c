#include "inspector/kernels/tensorflow/folding.h"

#include <string.h>

#include "common/freestanding/glob.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/read/attribute.h"
#include "inspector/kernels/tensorflow/read/weights.h"

enum {
	MOST_HOPS = 16
};

bool gt_plan_node_is_pruned(const struct gt_plan_node *node)
{
	if (g_str_equal(node->def->op, "Cast"))
		return g_strcmp0(gt_attribute_value(node->attributes, "SrcT"),
				 gt_attribute_value(node->attributes, "DstT")) == 0;
	return node->data_inputs == 1 &&
	       gt_attribute_is_allowed("Identity|IdentityN|StopGradient", node->def->op);
}

/*
 * Follow a constant back through @p ops to its source. Freezing a model leaves each variable as a
 * constant behind such ops.
 */
static const struct gt_plan_node *skip_forwarding_ops(const struct gt_plan_node *node,
						      const char *ops)
{
	for (int hops = 0; hops < MOST_HOPS; hops++)
		if (node->is_constant && node->data_inputs &&
		    gt_attribute_is_allowed(ops, node->def->op))
			node = node->inputs->pdata[0];
	return node;
}

static bool is_zeros(const struct gt_plan_node *node)
{
	if (!node->is_constant)
		return false;
	node = skip_forwarding_ops(node, "Identity|Reshape|Squeeze|ExpandDims");
	if (g_str_equal(node->def->op, "Fill") && node->data_inputs == 2)
		node = node->inputs->pdata[1];
	const Tf__AttrValue *value =
		gt_tfproto_attribute_find(node->def->attr, node->def->n_attr, "value");
	return value && gt_tfproto_tensor_is_zero(value->tensor);
}

bool gt_plan_node_adds_zeros(const struct gt_plan_node *node)
{
	return node->data_inputs == 2 &&
	       gt_attribute_is_allowed("BiasAdd|BiasAddV1|Add|AddV2", node->def->op) &&
	       GT_MATCHES(gt_attribute_value(node->attributes, "T"), "float", "double") &&
	       (is_zeros(node->inputs->pdata[0]) || is_zeros(node->inputs->pdata[1]));
}

static const char *shape_of(const struct gt_plan_node *node)
{
	const char *shape =
		gt_attribute_value(skip_forwarding_ops(node, "Identity")->attributes, "value");
	return shape ? shape : gt_attribute_value(node->attributes, "_output_shapes");
}

bool gt_plan_node_is_per_channel(const struct gt_plan_node *node)
{
	const char *shape = shape_of(node), *rest = shape ? shape + strspn(shape, "[(") : "";
	while (g_str_has_prefix(rest, "1, "))
		rest += strlen("1, ");
	return g_ascii_isdigit(*rest) && !strchr(rest, ',');
}

bool gt_plan_node_scales_filter(const struct gt_plan_node *node,
				const struct gt_plan_node *producer)
{
	const struct gt_plan_node *filter = gt_at(producer->inputs, 1);
	if (!g_str_equal(node->def->op, "Mul") || !GT_MATCHES(producer->def->op, "Conv[23]D") ||
	    !filter || !filter->is_constant)
		return false;
	// A computed constant has no recorded shape. It is taken to be a batch norm's scale, which
	// is per channel.
	gt_each(struct gt_plan_node, factor, node->inputs)
		if (factor->is_constant &&
		    (!shape_of(factor) || gt_plan_node_is_per_channel(factor) ||
		     g_str_equal(shape_of(factor), "()")))
			return true;
	return false;
}
