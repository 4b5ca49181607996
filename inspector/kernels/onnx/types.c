/* Types as text, and the outputs whose types do not follow from a schema's variables. */
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/onnx/checker.h"

// clang-format off
const char *const gt_onnx_element_types[] = {
	"undefined", "float", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
	"float16", "double", "uint32", "uint64", "complex64", "complex128", "bfloat16",
	"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4",
	"float4e2m1", "float8e8m0", "uint2", "int2", "float6e2m3", "float6e3m2", NULL,
};
// clang-format on

enum {
	LONGEST_TYPE = 256 /**< A chain of nodes could nest a type without end. */
};

/* The first row that fits a node gives the type of its output. */
static const struct {
	const char *ops;
	const char *attribute; /**< A glob for one that the node must have, or NULL. */
	const char *type;      /**< "$1" is the type of input 1, "$1[]" a sequence of it, "*$1" its
				  element. */
} rules[] = {
	{ "Constant", "value_float*", "float" },
	{ "Constant", "value_int*", "int64" },
	{ "Constant", "value_string*", "string" },
	{ "ConstantOfShape|RandomNormal|RandomUniform|HannWindow|HammingWindow|BlackmanWindow|"
	  "MelWeightMatrix|LayerNormalization|SimplifiedLayerNormalization|SkipLayerNormalization|"
	  "SkipSimplifiedLayerNormalization",
	  NULL, "float" },
	{ "Multinomial", NULL, "int32" },
	{ "QuantizeLinear", NULL, "uint8" },
	{ "DequantizeLinear", NULL, "$1" },
	{ "EyeLike|RandomNormalLike|RandomUniformLike|Bernoulli", NULL, "$0" },
	{ "MatMulIntegerToFloat|GatherBlockQuantized|QAttention", NULL, "$2" },
	{ "SequenceEmpty", NULL, "seq(float)" },
	{ "SequenceConstruct|SplitToSequence", NULL, "$0[]" },
	{ "SequenceAt|ConcatFromSequence", NULL, "*$0" },
	{ "ZipMap", "classlabels_strings", "seq(map(string,float))" },
	{ "ZipMap", NULL, "seq(map(int64,float))" },
	{ "LinearClassifier|SVMClassifier|TreeEnsembleClassifier", "classlabels_strings",
	  "string" },
	{ "LinearClassifier|SVMClassifier|TreeEnsembleClassifier", NULL, "int64" },
	{ "LabelEncoder", "values_strings", "string" },
	{ "LabelEncoder", "values_int64s", "int64" },
	{ "LabelEncoder", "values_floats", "float" },
};

static const char *keep(struct gt_onnx_checker *checker, char *text)
{
	g_autofree char *owned = text;
	return strlen(text) > LONGEST_TYPE ? NULL : gt_kernel_report_keep(checker->report, owned);
}

static const char *element_type(struct gt_onnx_checker *checker, int64_t number)
{
	if (number > 0 && number < (int64_t)G_N_ELEMENTS(gt_onnx_element_types) - 1)
		return gt_onnx_element_types[number];
	return number ? keep(checker, g_strdup_printf("type %d", (int)number)) : NULL;
}

const char *gt_onnx_tensor_type(struct gt_onnx_checker *checker, const Onnx__Tensor *tensor)
{
	return tensor ? element_type(checker, tensor->data_type) : NULL;
}

const char *gt_onnx_type_wrap(struct gt_onnx_checker *checker, const char *container,
			      const char *type)
{
	return type ? keep(checker, g_strconcat(container, "(", type, ")", NULL)) : NULL;
}

const char *gt_onnx_type_unwrap(struct gt_onnx_checker *checker, const char *type)
{
	if (!GT_MATCHES(type, "seq(*)", "optional(*)"))
		return type;
	const char *inner = strchr(type, '(') + 1;
	return keep(checker, g_strndup(inner, strlen(inner) - 1));
}

const char *gt_onnx_type_text(struct gt_onnx_checker *checker, const Onnx__Type *type)
{
	if (!type)
		return NULL;
	if (type->tensor_type)
		return element_type(checker, type->tensor_type->elem_type);
	if (type->sparse_tensor_type)
		return gt_onnx_type_wrap(
			checker, "sparse_tensor",
			element_type(checker, type->sparse_tensor_type->elem_type));
	if (type->sequence_type)
		return gt_onnx_type_wrap(
			checker, "seq", gt_onnx_type_text(checker, type->sequence_type->elem_type));
	if (type->optional_type)
		return gt_onnx_type_wrap(
			checker, "optional",
			gt_onnx_type_text(checker, type->optional_type->elem_type));
	const char *key = type->map_type ? element_type(checker, type->map_type->key_type) : NULL;
	const char *value = key ? gt_onnx_type_text(checker, type->map_type->value_type) : NULL;
	return value ? keep(checker, g_strdup_printf("map(%s,%s)", key, value)) : NULL;
}

const Onnx__Attribute *gt_onnx_node_attribute(const struct gt_onnx_node *node, const char *name)
{
	for (unsigned i = 0; i < node->attributes->len; i++)
		if (GT_MATCHES(node->attribute_names->pdata[i], name))
			return node->attributes->pdata[i];
	return NULL;
}

static const char *input_type(const struct gt_onnx_node *node, size_t index)
{
	return index < node->def->n_input && node->inputs[index] ? node->inputs[index]->type : NULL;
}

static const char *named_by_attribute(struct gt_onnx_checker *checker,
				      const struct gt_onnx_node *node)
{
	for (unsigned i = 0; i < node->attributes->len; i++) {
		const Onnx__Attribute *attribute = node->attributes->pdata[i];
		const char *name = node->attribute_names->pdata[i];
		if (attribute->i && GT_MATCHES(name, "to", "dtype", "output_dtype",
					       "output_datatype", "stash_type"))
			return element_type(checker, attribute->i);
		if (attribute->t && GT_MATCHES(name, "value", "values_tensor"))
			return gt_onnx_tensor_type(checker, attribute->t);
		if (attribute->sparse_tensor)
			return gt_onnx_tensor_type(checker, attribute->sparse_tensor->values);
		if (attribute->tp)
			return gt_onnx_type_text(checker, attribute->tp);
	}
	return NULL;
}

static const char *apply_rule(struct gt_onnx_checker *checker, const struct gt_onnx_node *node,
			      const char *rule)
{
	const char *reference = strchr(rule, '$');
	if (!reference)
		return rule;
	const char *type = input_type(node, (size_t)(reference[1] - '0'));
	return *rule == '*'   ? gt_onnx_type_unwrap(checker, type)
	       : reference[2] ? gt_onnx_type_wrap(checker, "seq", type)
			      : type;
}

const char *gt_onnx_infer_output(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	const char *op = node->def->op_type, *named = named_by_attribute(checker, node);
	const char *first = input_type(node, 0);
	if (g_str_equal(op, "Optional"))
		return gt_onnx_type_wrap(checker, "optional", first ? first : named);
	if (g_str_equal(op, "OptionalGetElement"))
		return GT_MATCHES(first, "optional(*") ? gt_onnx_type_unwrap(checker, first)
						       : first;
	if (named)
		return g_str_equal(op, "SequenceEmpty") ? gt_onnx_type_wrap(checker, "seq", named)
							: named;
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		if (gt_attribute_is_allowed(rules[i].ops, op) &&
		    (!rules[i].attribute || gt_onnx_node_attribute(node, rules[i].attribute)))
			return apply_rule(checker, node, rules[i].type);
	// These two map strings to numbers and back.
	if (first && GT_MATCHES(op, "CategoryMapper", "LabelEncoder"))
		return g_str_equal(first, "string") ? "int64" : "string";
	return NULL;
}
