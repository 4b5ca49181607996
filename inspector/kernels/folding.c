#include "inspector/kernels/folding.h"

#include <string.h>

#include "common/freestanding/glob.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/read/attribute.h"
#include "inspector/kernels/read/weights.h"

enum {
	MOST_PASSED = 16
};

bool gt_node_is_pruned(const struct gt_plan_node *node)
{
	if (g_str_equal(node->def->op, "Cast"))
		return g_strcmp0(gt_attribute_value(node->attributes, "SrcT"),
				 gt_attribute_value(node->attributes, "DstT")) == 0;
	return node->data_inputs == 1 &&
	       gt_choices_allow("Identity|IdentityN|StopGradient", node->def->op);
}

/* Freezing leaves each variable as a constant behind some @p ops that pass it on. */
static const struct gt_plan_node *behind(const struct gt_plan_node *node, const char *ops)
{
	for (int hops = 0; hops < MOST_PASSED; hops++)
		if (node->is_constant && node->data_inputs && gt_choices_allow(ops, node->def->op))
			node = node->inputs->pdata[0];
	return node;
}

static bool is_zeros(const struct gt_plan_node *node)
{
	if (!node->is_constant)
		return false;
	node = behind(node, "Identity|Reshape|Squeeze|ExpandDims");
	if (g_str_equal(node->def->op, "Fill") && node->data_inputs == 2)
		node = node->inputs->pdata[1];
	const Tf__AttrValue *value = gt_attribute_find(node->def->attr, node->def->n_attr, "value");
	return value && gt_tensor_is_zero(value->tensor);
}

bool gt_node_adds_zeros(const struct gt_plan_node *node)
{
	return node->data_inputs == 2 &&
	       gt_choices_allow("BiasAdd|BiasAddV1|Add|AddV2", node->def->op) &&
	       GT_MATCHES(gt_attribute_value(node->attributes, "T"), "float", "double") &&
	       (is_zeros(node->inputs->pdata[0]) || is_zeros(node->inputs->pdata[1]));
}

static const char *shape_of(const struct gt_plan_node *node)
{
	const char *shape = gt_attribute_value(behind(node, "Identity")->attributes, "value");
	return shape ? shape : gt_attribute_value(node->attributes, "_output_shapes");
}

bool gt_node_is_per_channel(const struct gt_plan_node *node)
{
	const char *shape = shape_of(node), *rest = shape ? shape + strspn(shape, "[(") : "";
	while (g_str_has_prefix(rest, "1, "))
		rest += strlen("1, ");
	return g_ascii_isdigit(*rest) && !strchr(rest, ',');
}

bool gt_node_scales_filter(const struct gt_plan_node *node, const struct gt_plan_node *producer)
{
	const struct gt_plan_node *filter = gt_at(producer->inputs, 1);
	if (!g_str_equal(node->def->op, "Mul") || !GT_MATCHES(producer->def->op, "Conv[23]D") ||
	    !filter || !filter->is_constant)
		return false;
	// A computed constant has no stated shape. That of a batch norm is one, and is per channel.
	gt_each(struct gt_plan_node, factor, node->inputs)
		if (factor->is_constant && (!shape_of(factor) || gt_node_is_per_channel(factor) ||
					    g_str_equal(shape_of(factor), "()")))
			return true;
	return false;
}
