#include "inspector/kernels/tensorflow/patterns.h"

#include "common/freestanding/glob.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/folding.h"

#define BIAS "BiasAdd|BiasAddV1"
#define ADD "Add|AddV2"
#define NORM "FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3"
#define ACTIVATION "?Relu|Relu6|Elu"
#define UNARY                                                                                      \
	"Abs|Acos|Acosh|Asin|Asinh|Atan|Atanh|Ceil|Cos|Cosh|Elu|Exp|Expm1|Floor|Inv|Log|Log1p|"    \
	"Neg|Reciprocal|Relu|Relu6|Rint|Round|Rsqrt|Selu|Sigmoid|Sin|Sinh|Sqrt|Square|Tan|Tanh"
#define CONV_SOURCE "FusedConv2DOp, in tensorflow/core/kernels/conv_ops_fused*.cc"
#define MATMUL_SOURCE "FusedMatMulOp, in tensorflow/core/kernels/matmul_op_fused.cc"
#define UNARY_SOURCE "UnaryOpsComposition, in tensorflow/core/kernels/unary_ops_composition.cc"

static const struct gt_grappler_pass remapper = { "remapping", 14 };
static const struct gt_grappler_pass arithmetic = { "arithmetic_optimization", 7 };
static const struct gt_grappler_pass inliner = { "function_optimization", 10 };

static const struct gt_plan_node *at(const GPtrArray *chain, unsigned index)
{
	return chain->pdata[index];
}

static bool has(const struct gt_plan_node *node, const char *attribute, const char *pattern)
{
	return GT_MATCHES(gt_attribute_value(node->attributes, attribute), pattern);
}

static bool is_for_inference(GPtrArray *chain)
{
	gt_each(struct gt_plan_node, node, chain)
		if (has(node, "is_training", "true"))
			return false;
	return true;
}

static bool has_channels_last(GPtrArray *chain)
{
	return has(at(chain, 0), "data_format", "NHWC") && is_for_inference(chain);
}

static bool has_constant_statistics(GPtrArray *chain)
{
	unsigned constants = 0;
	gt_each(struct gt_plan_node, input, at(chain, 0)->inputs)
		constants += input->is_constant;
	return constants >= 4 && is_for_inference(chain);
}

static bool adds_a_bias(GPtrArray *chain)
{
	gt_each(struct gt_plan_node, input, at(chain, 1)->inputs)
		if (input != at(chain, 0) && gt_plan_node_is_per_channel(input))
			return true;
	return false;
}

static bool pads_by_constants(GPtrArray *chain)
{
	const struct gt_plan_node *paddings = gt_at(at(chain, 0)->inputs, 1);
	return paddings && paddings->is_constant && has(at(chain, 1), "padding", "VALID");
}

static bool multiplies_by_its_input(GPtrArray *chain)
{
	const struct gt_plan_node *input = gt_at(at(chain, 0)->inputs, 0);
	return input && gt_contains(at(chain, 1)->inputs, input);
}

static bool has_default_format(GPtrArray *chain)
{
	return has(at(chain, 0), "width", "-1") && has(at(chain, 0), "fill", "");
}

/* Unlike the remapper, this pass leaves a fetched node alone even at the end of a chain. */
static bool has_two_unfetched(GPtrArray *chain)
{
	if (gt_plan_node_is_fetched(at(chain, chain->len - 1)))
		g_ptr_array_set_size(chain, (int)chain->len - 1);
	return chain->len >= 2;
}

static bool is_lowered(GPtrArray *chain)
{
	return has(at(chain, 0), "_lower_using_switch_merge", "true");
}

static bool is_fetched(GPtrArray *chain)
{
	return gt_plan_node_is_fetched(at(chain, 0));
}

// clang-format off
const struct gt_grappler_pattern gt_grappler_patterns[] = {
	{ "TemporaryVariable|Assign|AssignAdd|DestroyTemporaryVariable", NULL, { "AccumulateNV2" } },
	{ "_ParallelConcatStart|_ParallelConcatUpdate", NULL, { "ParallelConcat" } },
	{ "Switch|Merge", NULL, { "If|StatelessIf" }, .applies = is_lowered, .type_list = "Tin" },
	{ "_SwitchN|Merge", NULL, { "Case|StatelessCase" }, .applies = is_lowered,
	  .type_list = "Tin" },
	{ "Enter|Merge|LoopCond|Switch|NextIteration|Exit", NULL, { "While|StatelessWhile" },
	  .applies = is_lowered, .type_list = "T" },
	{ "IdentityN", &inliner, { "PartitionedCall|StatefulPartitionedCall" }, .applies = is_fetched },

	// The arithmetic pass runs before the remapper since 2.0. The last row has the order of
	// 1.x.
	{ "_UnaryOpsComposition", &arithmetic, { UNARY, "+" UNARY }, "float|double|half",
	  .since = "2", .applies = has_two_unfetched, .source = UNARY_SOURCE },

	{ "_MklNativePadWithFusedConv2D", &remapper, { "Pad", "Conv2D", BIAS, ACTIVATION }, "float",
	  GT_ONEDNN_ON, .applies = pads_by_constants },
	{ "_FusedConv2D", &remapper, { "Conv2D", "?Squeeze", BIAS, ACTIVATION }, "float|double",
	  GT_ONEDNN_OFF, .applies = has_channels_last, .source = CONV_SOURCE },
	{ "_FusedConv2D", &remapper, { "Conv2D", NORM, ACTIVATION }, "float|double",
	  GT_ONEDNN_OFF, .applies = has_channels_last, .source = CONV_SOURCE },
	{ "_FusedConv2D", &remapper, { "Conv2D", "?Squeeze", BIAS "|" NORM, ACTIVATION }, "float",
	  GT_ONEDNN_ON, .applies = is_for_inference, .source = CONV_SOURCE },
	{ "_FusedConv2D", &remapper, { "Conv2D", ADD, ACTIVATION }, "float",
	  GT_ONEDNN_ON, .applies = adds_a_bias, .source = CONV_SOURCE },
	{ "_MklNativePadWithConv2D", &remapper, { "Pad", "Conv2D" }, "float", GT_ONEDNN_ON,
	  .applies = pads_by_constants },
	{ "_FusedMatMul", &remapper, { "MatMul", BIAS, ACTIVATION }, "float", .source = MATMUL_SOURCE },
	{ "_FusedMatMul", &remapper, { "MatMul", ADD, ACTIVATION }, "float",
	  GT_ONEDNN_ON, .applies = adds_a_bias, .source = MATMUL_SOURCE },
	{ "_FusedConv3D", &remapper, { "Conv3D", BIAS, ACTIVATION }, "float", GT_ONEDNN_ON },
	{ "_FusedDepthwiseConv2dNative", &remapper, { "DepthwiseConv2dNative", BIAS, ACTIVATION },
	  "float", GT_ONEDNN_ON },
	{ "_FusedBatchNormEx", &remapper, { NORM, "Relu" }, "float", GT_ONEDNN_ON },
	{ "_MklSwish", &remapper, { "Sigmoid", "Mul" }, "float", GT_ONEDNN_ON,
	  .applies = multiplies_by_its_input },
	{ "_TensorToHashBucketFast", &remapper, { "AsString", "StringToHashBucketFast" },
	  "int8|int16|int32|int64", .applies = has_default_format },
	{ "Mul|Add", &remapper, { NORM }, "float", .applies = has_constant_statistics },

	{ "_UnaryOpsComposition", &arithmetic, { UNARY, "+" UNARY }, "float|double|half",
	  .applies = has_two_unfetched, .source = UNARY_SOURCE },
	{ NULL },
};
// clang-format on

bool gt_grappler_pattern_always_replaces(const char *op)
{
	for (const struct gt_grappler_pattern *pattern = gt_grappler_patterns; !pattern->pass;
	     pattern++)
		if (!pattern->applies && g_str_equal(pattern->steps[0], op))
			return true;
	return false;
}

char *gt_onednn_name(const char *op, size_t index)
{
	static const char *const prefixes[GT_ONEDNN_NAMES] = { "_MklNative", "_Mkl" };
	return g_strconcat(prefixes[index], op + (*op == '_'), NULL);
}
