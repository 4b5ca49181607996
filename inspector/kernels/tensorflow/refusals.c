/*
 * What a registered CPU kernel refuses when it is created or run.
 * tests/fixtures/models/attributes.py finds these by running the usual ops over their types and
 * attributes.
 */
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/channels.h"
#include "inspector/kernels/tensorflow/checker.h"

#define CONV_2D_GRADIENTS "Conv2DBackpropInput|Conv2DBackpropFilter"
#define CONV_3D "Conv3D|Conv3DBackpropInputV2|Conv3DBackpropFilterV2"
#define DEPTHWISE "DepthwiseConv2dNative"
#define DEPTHWISE_GRADIENTS DEPTHWISE "BackpropInput|" DEPTHWISE "BackpropFilter"
#define CONVOLUTIONS "Conv2D|" CONV_2D_GRADIENTS "|" CONV_3D "|" DEPTHWISE "|" DEPTHWISE_GRADIENTS
#define BATCH_NORMS "FusedBatchNorm|FusedBatchNormV2|FusedBatchNormV3"
#define POOLS "MaxPool|AvgPool|MaxPool3D|AvgPool3D"
#define POOL_GRADIENTS "AvgPoolGrad|AvgPool3DGrad"
#define MAX_POOL_OTHERS                                                                            \
	"MaxPoolV2|MaxPoolGrad|MaxPoolGradV2|MaxPoolGradGrad|MaxPoolGradGradV2|MaxPool3DGrad|"     \
	"MaxPool3DGradGrad"

#define CHANNELS_LAST "Export the model with channels last (NHWC), or run it on a GPU."
#define NOT_TRIED "older releases refuse it, and this one was not tried"
#define CHANGE_IT "Change the layer that makes this node."

/* The axes of an image along which a list such as `strides` is not 1. */
enum {
	BATCH = 1,
	SPACE = 2,
	DEPTH = 4,
	ANY_AXIS = 7,
};

/* Whether oneDNN's kernel, which takes the place of the usual one, accepts the node. */
enum onednn {
	SAME,
	LIFTS,
	VARIES,
};

struct refusal {
	const char *ops;
	const char *name; /**< The attribute that the finding quotes. */
	bool (*applies)(const GPtrArray *attributes, const struct refusal *row);
	unsigned axes;
	enum onednn onednn;
	const char *why, *advice;
	/* NULL if all releases refuse it. Those between the two were not tried, which is a gap. */
	const char *refused_before, *accepted_from;
	const char *ignored_before; /**< Older releases may run it, and give wrong results. */
};

static bool is_unknown(const GPtrArray *attributes, const char *name)
{
	return g_strcmp0(gt_attribute_value(attributes, name), GT_ANY_VALUE) == 0;
}

static bool is(const GPtrArray *attributes, const char *name, const char *choices)
{
	const char *value = gt_attribute_value(attributes, name);
	return value && !g_str_equal(value, GT_ANY_VALUE) &&
	       gt_attribute_is_allowed(choices, value);
}

static bool is_channels_first(const GPtrArray *attributes, G_GNUC_UNUSED const struct refusal *row)
{
	return is(attributes, "data_format", "NCHW|NCDHW|NCHW_VECT_C|CHANNELS_FIRST");
}

static GStrv split_list(const GPtrArray *attributes, const char *name)
{
	const char *value = gt_attribute_value(attributes, name);
	g_autofree char *inner = GT_MATCHES(value, "[[]?*]")
					 ? g_strndup(value + 1, strlen(value) - 2)
					 : g_strdup("");
	return g_strsplit(inner, "|", -1);
}

static unsigned axes_of(const GPtrArray *attributes, const char *name)
{
	g_auto(GStrv) steps = split_list(attributes, name);
	unsigned axes = 0,
		 depth = is_channels_first(attributes, NULL) ? 1 : g_strv_length(steps) - 1;
	for (unsigned i = 0; steps[i]; i++)
		if (!g_str_equal(steps[i], "1"))
			axes |= i == 0 ? BATCH : i == depth ? DEPTH : SPACE;
	return axes;
}

static bool steps_along(const GPtrArray *attributes, const struct refusal *row)
{
	return axes_of(attributes, row->name) & row->axes;
}

static bool has_unequal_strides(const GPtrArray *attributes, const struct refusal *row)
{
	g_auto(GStrv) steps = split_list(attributes, row->name);
	unsigned first = is_channels_first(attributes, NULL) ? 2 : 1;
	return g_strv_length(steps) == 4 && !g_str_equal(steps[first], steps[first + 1]);
}

static bool pools_depth_badly(const GPtrArray *attributes, G_GNUC_UNUSED const struct refusal *row)
{
	unsigned axes = axes_of(attributes, "ksize");
	g_auto(GStrv) window = split_list(attributes, "ksize"),
		      strides = split_list(attributes, "strides");
	return (axes & DEPTH) && g_strv_length(window) == 4 && g_strv_length(strides) == 4 &&
	       (axes != DEPTH || is_channels_first(attributes, NULL) ||
		!g_str_equal(window[3], strides[3]));
}

static bool casts_objects(const GPtrArray *attributes, G_GNUC_UNUSED const struct refusal *row)
{
	static const char objects[] = "string|resource|variant";
	return is(attributes, "SrcT", objects) != is(attributes, "DstT", objects) &&
	       !is_unknown(attributes, "SrcT") && !is_unknown(attributes, "DstT");
}

static bool is_bfloat16(const GPtrArray *attributes, const struct refusal *row)
{
	return is(attributes, row->name, "bfloat16");
}

static bool aligns_twice(const GPtrArray *attributes, G_GNUC_UNUSED const struct refusal *row)
{
	return is(attributes, "align_corners", "true") &&
	       is(attributes, "half_pixel_centers", "true");
}

static bool has_odd_bits(const GPtrArray *attributes, const struct refusal *row)
{
	const char *value = gt_attribute_value(attributes, row->name);
	return value && !is_unknown(attributes, row->name) &&
	       !g_ascii_string_to_signed(value, 10, 2, 16, NULL, NULL);
}

static bool rounds_unscaled(const GPtrArray *attributes, const struct refusal *row)
{
	return is(attributes, row->name, "HALF_TO_EVEN") &&
	       is(attributes, "mode", "MIN_COMBINED|MIN_FIRST");
}

static bool formats_no_float(const GPtrArray *attributes, G_GNUC_UNUSED const struct refusal *row)
{
	return is(attributes, "T", "bool|int8|int16|int32|int64|uint8|uint16|uint32|uint64") &&
	       (is(attributes, "scientific", "true") || is(attributes, "shortest", "true") ||
		!gt_attribute_is_allowed("-1", gt_attribute_value(attributes, "precision")));
}

#define ONLY_SPACE BATCH | DEPTH, SAME, "It can step only along the axes of space.", CHANGE_IT
#define ONLY_LAST(onednn)                                                                          \
	"data_format", is_channels_first, 0, onednn, "On the CPU it needs the channels last.",     \
		CHANNELS_LAST
#define NO_DILATION                                                                                \
	"dilations", steps_along, ANY_AXIS, LIFTS, "On the CPU it cannot dilate.",                 \
		"Use tf.nn.with_space_to_batch in place of the dilation, or run it on a GPU."

/* The first row that applies is reported, so those that oneDNN may lift come last. */
static const struct refusal refusals[] = {
	{ CONVOLUTIONS "|ExtractImagePatches|Dilation2D", "strides", steps_along, ONLY_SPACE },
	{ "Conv2D|" CONV_2D_GRADIENTS "|Conv3D", "dilations", steps_along, ONLY_SPACE },
	{ DEPTHWISE, "dilations", steps_along, ONLY_SPACE, .ignored_before = "2.11" },
	{ "ExtractImagePatches", "ksizes", steps_along, ONLY_SPACE },
	{ "ExtractImagePatches|Dilation2D", "rates", steps_along, ONLY_SPACE },
	{ "FractionalMaxPool|FractionalAvgPool", "pooling_ratio", steps_along, ONLY_SPACE },
	{ "MaxPool3D", "ksize", steps_along, ONLY_SPACE },
	{ POOLS "|MaxPoolWithArgmax", "ksize", steps_along, BATCH, SAME,
	  "It cannot pool across the batch.", CHANGE_IT },
	{ POOLS "|MaxPoolWithArgmax", "strides", steps_along, BATCH, SAME,
	  "It cannot pool across the batch.", CHANGE_IT },
	{ "MaxPool", "ksize", pools_depth_badly, 0, SAME,
	  "It pools channels only if they are last, with a stride equal to the window, and not "
	  "together with space.",
	  CHANGE_IT },
	{ "Cast", "SrcT", casts_objects, 0, SAME, "It casts only between numbers.",
	  "Use tf.strings.to_number or tf.strings.as_string in place of tf.cast." },
	{ "ResizeBilinear|ResizeNearestNeighbor|ResizeBicubic", "align_corners", aligns_twice, 0,
	  SAME, "That excludes half_pixel_centers.", "Turn one of the two off." },
	{ "FakeQuantWithMinMaxArgs|FakeQuantWithMinMaxVars|FakeQuantWithMinMaxVarsPerChannel",
	  "num_bits", has_odd_bits, 0, SAME, "It takes 2 to 16 bits.", CHANGE_IT },
	{ "QuantizeV2", "round_mode", rounds_unscaled, 0, SAME, "That needs mode=SCALED.",
	  CHANGE_IT },
	{ "AsString", "T", formats_no_float, 0, SAME,
	  "Only floats take precision, scientific or shortest.", CHANGE_IT },
	{ BATCH_NORMS "|DepthToSpace|SpaceToDepth", ONLY_LAST(SAME), "2.0", "2.3" },
	{ "AvgPool|AvgPoolGrad|FusedBatchNormV3", "T", is_bfloat16, 0, SAME,
	  "It is only a stub that reports an error.", "Use a newer TensorFlow, or float.", "2.12",
	  "2.15" },
	{ MAX_POOL_OTHERS, ONLY_LAST(SAME) },
	{ "AvgPool|AvgPool3D", "ksize", steps_along, DEPTH, VARIES,
	  "It cannot pool across channels.", CHANGE_IT },
	{ CONVOLUTIONS "|" POOLS "|" POOL_GRADIENTS, ONLY_LAST(LIFTS) },
	{ CONV_2D_GRADIENTS "|" CONV_3D, NO_DILATION },
	{ DEPTHWISE, NO_DILATION, .ignored_before = "2.11" },
	{ DEPTHWISE, "strides", has_unequal_strides, 0, LIFTS,
	  "It needs equal strides for rows and columns.", CHANGE_IT },
};

static void report_callback(const struct gt_checker *checker, const struct gt_plan_node *node)
{
	struct gt_finding *finding = gt_checker_add_finding(
		checker, node, "kernel-refuses", GT_SEVERITY_ERROR,
		"%s calls a Python function, which is not saved with the model", node->def->op);
	if (!finding)
		return;
	gt_finding_add_evidence(finding,
				"The model holds only the token %s, which meant something to the "
				"process that exported it.",
				gt_attribute_value(node->attributes, "token"));
	finding->advice =
		g_strdup("Rewrite the tf.py_function, tf.numpy_function or Dataset.from_generator "
			 "with TensorFlow's ops, or do that step outside the model.");
}

static void report_refusal(const struct gt_checker *checker, const struct gt_plan_node *node,
			   const struct refusal *row)
{
	struct gt_finding *finding =
		gt_checker_add_finding(checker, node, "kernel-refuses", GT_SEVERITY_ERROR,
				       "the CPU kernel of %s refuses %s=%s", node->def->op,
				       row->name, gt_attribute_value(node->attributes, row->name));
	if (!finding)
		return;
	bool would_help = row->onednn == LIFTS && !checker->registry->uses_onednn &&
			  !gt_registry_is_before(checker->registry, "2.9") &&
			  is(node->attributes, "T", "float");
	gt_finding_add_evidence(finding, "%s", row->why);
	finding->advice = g_strconcat(row->advice,
				      would_help ? "\nOr set TF_ENABLE_ONEDNN_OPTS=1, if this "
						   "build has oneDNN, whose kernel accepts it."
						 : NULL,
				      NULL);
}

static void add_doubt(const struct gt_checker *checker, const struct gt_plan_node *node,
		      const char *name, const char *why)
{
	g_autofree char *what =
		g_strdup_printf("whether the kernel of %s accepts %s=%s", node->def->op, name,
				gt_attribute_value(node->attributes, name));
	gt_kernel_report_add_gap(checker->report, what, why, "run it once");
	if (node->choice)
		node->choice->remark = GT_MAY_REFUSE;
}

static void apply(const struct gt_checker *checker, const struct gt_plan_node *node,
		  const struct refusal *row)
{
	bool may_be_lifted = row->onednn != SAME && checker->registry->uses_onednn;
	if (row->refused_before && !gt_registry_is_before(checker->registry, row->refused_before))
		add_doubt(checker, node, row->name, NOT_TRIED);
	else if (row->ignored_before &&
		 gt_registry_is_before(checker->registry, row->ignored_before))
		add_doubt(checker, node, row->name,
			  "newer releases refuse it, and older ones ignore it and give wrong "
			  "results");
	else if (may_be_lifted && is(node->attributes, "T", "half|bfloat16"))
		add_doubt(checker, node, row->name,
			  "only oneDNN's does, which takes this type only on some processors");
	else if (may_be_lifted && row->onednn == VARIES && is(node->attributes, "T", "float"))
		add_doubt(checker, node, row->name, "only oneDNN's does, for some shapes");
	else if (!may_be_lifted || !is(node->attributes, "T", "float"))
		report_refusal(checker, node, row);
}

/* No attribute tells a grouped convolution, so it has no row in the table. */
static void check_groups(const struct gt_checker *checker, const struct gt_plan_node *node)
{
	if (!gt_registry_is_before(checker->registry, "2.11") || gt_plan_node_conv_groups(node) < 2)
		return;
	if (!gt_registry_is_before(checker->registry, "2.0")) {
		gt_kernel_report_add_gap(checker->report,
					 "whether the kernel of Conv2D accepts groups of channels",
					 NOT_TRIED, "run it once");
		return;
	}
	struct gt_finding *finding =
		gt_checker_add_finding(checker, node, "kernel-refuses", GT_SEVERITY_ERROR,
				       "the CPU kernel of Conv2D refuses groups of channels");
	if (!finding)
		return;
	gt_finding_add_evidence(finding, "The input has more channels than the filter takes.");
	finding->advice = g_strdup("Use TensorFlow 2.11 or later, or split the input and give each "
				   "group a convolution of its own.");
}

void gt_checker_find_refusal(const struct gt_checker *checker, const struct gt_plan_node *node,
			     const char *device_type)
{
	const char *op = node->def->op;
	if (gt_attribute_is_allowed("PyFunc|PyFuncStateless|EagerPyFunc", op))
		report_callback(checker, node);
	if (!g_str_equal(device_type, "CPU"))
		return;
	check_groups(checker, node);
	for (const struct refusal *row = refusals; row < refusals + G_N_ELEMENTS(refusals); row++)
		if (gt_attribute_is_allowed(row->ops, op) &&
		    (!row->accepted_from ||
		     gt_registry_is_before(checker->registry, row->accepted_from)) &&
		    row->applies(node->attributes, row)) {
			apply(checker, node, row);
			return;
		}
	if (is_channels_first(node->attributes, NULL) &&
	    !gt_attribute_is_allowed("BiasAdd|BiasAddGrad|DepthToSpace|SpaceToDepth|" BATCH_NORMS,
				     op))
		add_doubt(checker, node, "data_format",
			  "most of the CPU's kernels need the channels last");
}
