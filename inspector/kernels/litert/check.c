#include "inspector/kernels/litert/check.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/litert/names.h"
#include "inspector/kernels/match.h"

#define FLEX "Flex"
#define TRY_IT "check with --against, which also loads the model"

struct checker {
	const struct gt_litert_model *model;
	const struct gt_registry *registry;
	struct gt_kernel_report *report;
};

/* Options of the converter that keep it from writing one version of an op. */
static const struct {
	const char *op;
	int version;
	const char *option;
} avoidable[] = {
	{ "FULLY_CONNECTED", 12,
	  "converter._experimental_disable_per_channel_quantization_for_dense_layers = True" },
};

/* The first row that matches a custom op's name says who provides the op. */
static const struct {
	const char *name, *advice;
} providers[] = {
	{ "edgetpu-custom-op",
	  "The model is compiled for an Edge TPU. Pass load_delegate(\"libedgetpu.so.1\") in "
	  "experimental_delegates, and give that library to --plugin. Without the device, use the "
	  "model from before edgetpu_compiler." },
	{ "ethos-u",
	  "The model is compiled for an Ethos-U. Load the board's Ethos-U delegate, and give "
	  "that library to --plugin. Without the device, use the model from before vela." },
	{ "*",
	  "Register the op with the interpreter, or load the delegate that implements it and give "
	  "that library to --plugin. If it is one of TensorFlow's ops, convert without "
	  "allow_custom_ops to see what else is needed." },
};

static char *newer_runtime(const struct checker *checker, const char *release)
{
	const char *whole = checker->model->least_release;
	if (whole && (!release || strverscmp(whole, release) > 0) &&
	    !g_str_has_prefix(whole, release ? release : "?") &&
	    gt_registry_is_before(checker->registry, whole))
		release = whole;
	// The package ai-edge-litert counts its releases apart from TensorFlow's.
	if (g_str_has_prefix(checker->registry->runtime, "LiteRT"))
		return g_strdup("Upgrade ai-edge-litert.");
	g_autofree char *which =
		release ? g_strdup_printf("the runtime of TensorFlow %s or later", release)
			: g_strdup("a newer runtime");
	return g_strdup_printf(
		"Use %s. tflite-runtime ended at 2.14; its successor is ai-edge-litert.", which);
}

static void explain_version(const struct checker *checker, struct gt_finding *finding,
			    const struct gt_litert_code *code, const struct gt_op *op)
{
	const struct gt_kernel *kernel = op ? gt_at(op->kernels, 0) : NULL;
	const char *choices = kernel ? gt_attribute_value(kernel->attributes, "version") : NULL;
	g_autofree char *versions = choices ? gt_attribute_choices_text(choices) : NULL;
	if (versions)
		gt_finding_add_evidence(finding, "Its versions in this runtime: %s.", versions);
	gt_finding_add_evidence(finding,
				"It will say: Didn't find op for builtin opcode '%s' version '%d'.",
				code->name, code->version);
	g_autofree char *newer =
		newer_runtime(checker, gt_litert_first_release(code->name, code->version));
	const char *option = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(avoidable); i++)
		if (g_str_equal(avoidable[i].op, code->name) &&
		    avoidable[i].version == code->version)
			option = avoidable[i].option;
	finding->advice = option ? g_strdup_printf("%s\nOr convert again with %s", newer, option)
				 : g_strdup_printf("%s\nOr convert the model with a TensorFlow as "
						   "old as this runtime.",
						   newer);
}

static void report_flex(const struct checker *checker, struct gt_kernel_choice *choice)
{
	const char *op = choice->op + strlen(FLEX);
	bool has_delegate = json_is_true(json_object_get(checker->registry->document, "flex"));
	if (has_delegate) {
		choice->remark = "left to the Flex delegate";
		gt_kernel_report_add_gap(checker->report,
					 "whether the Flex delegate has the model's ops",
					 "it does not list them", TRY_IT);
		return;
	}
	struct gt_finding *finding = gt_kernel_report_add_error(
		checker->report, choice, "op-needs-flex",
		"TensorFlow's op %s needs the Flex delegate, which this runtime lacks", op);
	if (!finding)
		return;
	gt_finding_add_evidence(finding,
				"The model was converted with SELECT_TF_OPS. The runtime will say: "
				"Select TensorFlow op(s) ... not supported by this interpreter.");
	finding->advice = g_strdup_printf(
		"Replace %s in the model, and convert with converter.target_spec.supported_ops = "
		"[tf.lite.OpsSet.TFLITE_BUILTINS].\nOr use a runtime with the Flex delegate: "
		"tf.lite in TensorFlow "
		"2.19 or earlier, or a program that links libtensorflowlite_flex.so.",
		op);
}

static void report_custom(const struct checker *checker, struct gt_kernel_choice *choice)
{
	// The default delegate, XNNPACK, takes these only if their options suit it.
	bool may_be_delegated = GT_MATCHES(choice->op, "Convolution2DTransposeBias",
					   "MaxPoolingWithArgmax2D", "MaxUnpooling2D", "odml.*");
	if (may_be_delegated || gt_registry_has_plugins(checker->registry)) {
		choice->remark = "left to a delegate";
		gt_kernel_report_add_gap(checker->report, "whether a delegate takes the custom ops",
					 "delegates do not list their ops", TRY_IT);
		return;
	}
	if (g_str_has_prefix(choice->op, FLEX)) {
		report_flex(checker, choice);
		return;
	}
	struct gt_finding *finding =
		gt_kernel_report_add_error(checker->report, choice, "op-not-registered",
					   "the custom op %s is not registered", choice->op);
	for (size_t i = 0; finding && !finding->advice; i++)
		if (GT_MATCHES(choice->op, providers[i].name))
			finding->advice = g_strdup(providers[i].advice);
}

static const struct gt_op *find_op(const struct checker *checker, const struct gt_litert_code *code)
{
	g_autofree char *other = code->is_custom
					 ? g_strconcat(GT_LITERT_CUSTOM, code->name, NULL)
					 : g_strdup_printf(GT_LITERT_UNNAMED "%d", code->builtin);
	const struct gt_op *op = gt_registry_op(checker->registry, other);
	return op || code->is_custom ? op : gt_registry_op(checker->registry, code->name);
}

static void find_refusal(const struct checker *checker, const struct gt_litert_node *node,
			 const struct gt_op *op, struct gt_kernel_choice *choice)
{
	bool is_refused = false;
	for (size_t i = 0; node->is_unary && i < json_array_size(op->refused_types); i++)
		is_refused |=
			json_integer_value(json_array_get(op->refused_types, i)) == node->type;
	if (!is_refused || (checker->report->has_loaded && !node->subgraph))
		return;
	g_autofree char *type = gt_litert_type_name(node->type),
			*newer = newer_runtime(checker, NULL);
	struct gt_finding *finding =
		gt_kernel_report_add_error(checker->report, choice, "kernel-refuses",
					   "the kernel of %s refuses %s", choice->op, type);
	if (finding)
		finding->advice = g_strconcat(
			newer, "\nOr convert with a quantisation that leaves this op in float.",
			NULL);
}

static void check_node(const struct checker *checker, const struct gt_litert_node *node)
{
	const struct gt_litert_code *code = node->code;
	const struct gt_op *op = find_op(checker, code);
	struct gt_kernel_choice *choice =
		gt_kernel_report_add_node(checker->report, node->name, code->name, node->subgraph);
	g_autofree char *version = g_strdup_printf("%d", code->version);
	struct gt_attribute attribute = { "version", version };
	g_autoptr(GPtrArray) attributes = g_ptr_array_new();
	g_ptr_array_add(attributes, &attribute);
	choice->device = "CPU";
	choice->kernels = op ? op->kernels : NULL;
	g_autoptr(GPtrArray) fitting =
		op ? gt_kernel_best_matches(op->kernels, "CPU", attributes) : NULL;
	choice->chosen = fitting ? gt_at(fitting, 0) : NULL;
	if (choice->chosen) {
		find_refusal(checker, node, op, choice);
		return;
	}
	// Loading prepares only the first subgraph, so it proves nothing of the others' custom ops.
	if (checker->report->has_loaded && (!code->is_custom || !node->subgraph)) {
		choice->remark = "taken by a delegate";
		return;
	}
	choice->remark = op ? "no kernel of this version" : "not registered";
	if (code->is_custom) {
		report_custom(checker, choice);
		return;
	}
	struct gt_finding *finding = gt_kernel_report_add_error(
		checker->report, choice, op ? "kernel-missing" : "op-not-registered",
		"no kernel for %s version %d", code->name, code->version);
	if (finding)
		explain_version(checker, finding, code, op);
}

static void check_types(const struct checker *checker)
{
	const json_t *list = json_object_get(checker->registry->document, "types");
	bool is_known[UINT8_MAX + 1] = { 0 };
	for (size_t i = 0; i < json_array_size(list); i++)
		is_known[(uint8_t)json_integer_value(json_array_get(list, i))] = true;
	for (unsigned type = 0; type <= UINT8_MAX; type++) {
		const char *tensor = checker->model->tensor_of_type[type];
		if (!tensor || is_known[type])
			continue;
		g_autofree char *name = gt_litert_type_name(type),
				*newer = newer_runtime(checker, NULL);
		struct gt_finding *finding = gt_finding_printf(
			"format-too-new", GT_SEVERITY_ERROR,
			g_strconcat(newer, "\nOr convert the model to other types.", NULL),
			"this runtime does not know the tensor type %s", name);
		gt_finding_add_evidence(finding, "One such tensor is %s.", tensor);
		gt_findings_add(checker->report->findings, finding);
	}
}

void gt_litert_check(const struct gt_litert_model *model, const struct gt_registry *registry,
		     struct gt_kernel_report *report)
{
	const struct checker checker = { model, registry, report };
	check_types(&checker);
	gt_each(struct gt_litert_node, node, model->nodes)
		check_node(&checker, node);
	// The interpreter looks up every builtin op that the model lists, used or not.
	gt_each(struct gt_litert_code, code, model->codes)
		if (!code->is_used && !code->is_custom)
			check_node(&checker, &(struct gt_litert_node){ "(listed, but not used)",
								       NULL, code });
}
