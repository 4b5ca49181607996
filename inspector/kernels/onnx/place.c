/* A node's provider and kernel, as ONNX Runtime finds them, and why there is none. */
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/mismatch.h"
#include "inspector/kernels/onnx/checker.h"

#define HALF "float16"

/* What a registered CPU kernel refuses when it is created or run. */
static const struct refusal {
	const char *ops;
	const char *name, *value; /**< An attribute or a type variable, and the values refused. */

	const char *advice;
} refusals[] = {
	{ "LSTM|GRU|RNN", "layout", "1", "Export with the time axis first, which is layout=0." },
	{ "LSTM|GRU", "T", "double", "Export the model in float." },
};

static const struct gt_kernel *best_kernel(const struct gt_onnx_node *node, const char *provider,
					   const GPtrArray *bindings)
{
	// A registry lists real kernels before the functions that stand in for them.
	g_autoptr(GPtrArray) fitting =
		gt_kernel_best_matches(node->op->kernels, provider, bindings);
	return gt_at(fitting, 0);
}

static bool is_half(const struct gt_onnx_value *value)
{
	return value && g_strcmp0(value->type, HALF) == 0;
}

/* With no kernel for a float16 input, the runtime casts to float and back. */
static const struct gt_kernel *widened_kernel(const struct gt_onnx_node *node)
{
	bool has_half = false;
	for (size_t i = 0; i < node->def->n_input; i++)
		has_half |= is_half(node->inputs[i]);
	g_autoptr(GPtrArray) widened = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_attribute, binding, node->bindings) {
		struct gt_attribute copy = { binding->name, g_str_equal(binding->value, HALF)
								    ? "float"
								    : binding->value };
		g_ptr_array_add(widened, g_memdup2(&copy, sizeof copy));
	}
	return has_half ? best_kernel(node, "CPU", widened) : NULL;
}

void gt_onnx_add_cast(struct gt_onnx_checker *checker, struct gt_onnx_value *value,
		      bool wants_float, const char *function)
{
	const struct gt_op *op = gt_registry_op(checker->registry, "Cast");
	if (!op || !is_half(value) || value->has_cast || value->is_widened == wants_float)
		return;
	value->has_cast = true;
	g_autofree char *opset =
		g_strdup_printf("%d", GPOINTER_TO_INT(g_hash_table_lookup(checker->opsets, "")));
	struct gt_attribute attribute = { "opset", opset };
	g_autoptr(GPtrArray) bindings = g_ptr_array_new();
	g_ptr_array_add(bindings, &attribute);
	g_autofree char *name = g_strconcat("InsertedPrecisionFreeCast_", value->name, NULL);
	struct gt_kernel_choice *choice =
		gt_kernel_report_add_node(checker->report, name, "Cast", function);
	choice->device = choice->brief = "CPU";
	choice->kernels = op->kernels;
	choice->chosen = best_kernel(&(struct gt_onnx_node){ .op = op }, "CPU", bindings);
	choice->remark = wants_float ? HALF " to float" : "float to " HALF;
	choice->introduced_from = g_ptr_array_new();
	g_ptr_array_add(choice->introduced_from,
			(char *)gt_kernel_report_keep(checker->report, value->name));
}

static char *advise(const struct gt_onnx_node *node, const GPtrArray *types)
{
	g_autoptr(GPtrArray) opsets = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) elsewhere = gt_kernel_best_matches(node->op->kernels, "CPU", types);
	gt_each(struct gt_kernel, kernel, elsewhere) {
		const char *choices = gt_attribute_value(kernel->attributes, "opset");
		g_autofree char *text = gt_attribute_choices_text(choices ? choices : "");
		if (*text)
			gt_text_add_once(opsets, text);
	}
	g_autofree char *list = gt_text_list(opsets, 4);
	if (*list)
		return g_strdup_printf("This runtime has a kernel for these types in opset %s. "
				       "Convert the model to that, or use a newer ONNX Runtime.",
				       list);
	if (g_str_equal(node->def->op_type, "ConvInteger"))
		return g_strdup(
			"Quantise again with quantize_dynamic(..., weight_type=QuantType.QUInt8), "
			"or use ONNX Runtime 1.24 or later.");
	return g_strdup("Change the model to use a type that has a kernel, usually float or int64, "
			"or use a newer or fuller ONNX Runtime.");
}

static void report_missing(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	g_autoptr(GPtrArray) types = g_ptr_array_new(), kernels = g_ptr_array_new();
	gt_each(struct gt_attribute, binding, node->bindings)
		if (!g_str_equal(binding->name, "opset"))
			g_ptr_array_add(types, binding);
	g_autofree char *values = gt_op_constrained_attributes(node->op, types);
	struct gt_finding *finding = gt_kernel_report_add_error(
		checker->report, node->choice, "kernel-missing",
		"no CPU kernel for %s%s in opset %" PRId64, node->choice->op, values, node->opset);
	if (!finding)
		return;
	// Kernels of other opsets would only confuse the list of what is registered.
	gt_each(struct gt_kernel, kernel, node->op->kernels) {
		const char *opsets = gt_attribute_value(kernel->attributes, "opset");
		if (opsets &&
		    gt_attribute_is_allowed(opsets, gt_attribute_value(node->bindings, "opset")))
			g_ptr_array_add(kernels, kernel);
	}
	if (kernels->len || !node->op->kernels->len)
		gt_op_explain_mismatch(finding, &(struct gt_op){ .kernels = kernels }, "CPU",
				       types);
	else
		gt_finding_add_evidence(finding, "It has kernels, but none for this opset.");
	gt_finding_add_evidence(
		finding, "The runtime will say: Could not find an implementation for %s(%d).",
		node->def->op_type,
		(int)json_integer_value(json_object_get(node->schema, "since")));
	finding->advice = advise(node, types);
}

static void handle_no_kernel(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	if (checker->report->has_loaded) {
		node->choice->remark = "expanded or removed by the runtime";
	} else if (json_is_true(json_object_get(node->schema, "untried"))) {
		node->choice->remark = "no kernel, but it may be a function";
		g_autofree char *what = g_strdup_printf(
			"whether the runtime expands %s into other ops", node->choice->op);
		gt_kernel_report_add_gap(checker->report, what,
					 "no kernel fits, and the op could not be tried on its own",
					 GT_ONNX_TRY_IT);
	} else {
		node->choice->remark = "no kernel";
		report_missing(checker, node);
	}
}

static char *value_of(const struct gt_onnx_node *node, const char *name)
{
	const Onnx__Attribute *attribute = gt_onnx_node_attribute(node, name);
	if (!attribute)
		return g_strdup(gt_attribute_value(node->bindings, name));
	return attribute->s.len ? g_strndup((const char *)attribute->s.data, attribute->s.len)
				: g_strdup_printf("%" PRId64, attribute->i);
}

static void find_refusal(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	for (const struct refusal *row = refusals; row < refusals + G_N_ELEMENTS(refusals); row++) {
		if (!gt_attribute_is_allowed(row->ops, node->choice->op))
			continue;
		g_autofree char *value = value_of(node, row->name);
		struct gt_finding *finding =
			GT_MATCHES(value, row->value)
				? gt_kernel_report_add_error(checker->report, node->choice,
							     "kernel-refuses",
							     "the CPU kernel of %s refuses %s=%s",
							     node->choice->op, row->name, value)
				: NULL;
		if (finding)
			finding->advice = g_strdup(row->advice);
	}
}

static void check_locale(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	g_autofree char *locale = value_of(node, "locale"),
			*action = value_of(node, "case_change_action");
	g_autofree char *is_sensitive = value_of(node, "is_case_sensitive");
	g_autofree char *key = g_strdup_printf("%s %d %d", action ? action : "NONE",
					       is_sensitive && *is_sensitive != '0',
					       gt_onnx_node_attribute(node, "stopwords") != NULL);
	const char *failing =
		json_string_value(json_object_get(checker->registry->document, "lacks_locale"));
	if (locale && !GT_MATCHES(locale, "0", "en_US.UTF-8", "C", "POSIX", "C.UTF-8")) {
		g_autofree char *what =
			g_strdup_printf("whether the system has the locale %s", locale);
		gt_kernel_report_add_gap(checker->report, what, "StringNormalizer asks for it",
					 "look for it in `locale -a`");
	} else if (!GT_MATCHES(locale, "C*", "POSIX") && failing &&
		   gt_attribute_is_allowed(failing, key)) {
		struct gt_finding *finding =
			gt_kernel_report_add_error(checker->report, node->choice, "kernel-refuses",
						   "StringNormalizer needs the locale en_US.UTF-8, "
						   "which the runtime's system lacks");
		if (finding)
			finding->advice = g_strdup("Install the package locales and generate that "
						   "one, or set the node's attribute locale to C.");
	}
}

/* ONNX Runtime's kernels list many types, so the node's own say more. */
static void describe_match(struct gt_onnx_checker *checker, const struct gt_onnx_node *node)
{
	const struct gt_kernel *kernel = node->choice->chosen;
	g_autoptr(GString) text = g_string_new(kernel->device);
	gt_each(struct gt_attribute, constraint, kernel->attributes) {
		const char *value = gt_attribute_value(node->bindings, constraint->name);
		checker->has_unknown_types |= g_strcmp0(value, GT_ANY_VALUE) == 0;
		if (value && !g_str_equal(constraint->name, "opset"))
			g_string_append_printf(
				text, "%s %s=%s", text->len > strlen(kernel->device) ? "," : "",
				constraint->name,
				strchr(constraint->value, '|') ? value : constraint->value);
	}
	if (kernel->name)
		g_string_append_printf(text, " %s", kernel->name);
	node->choice->brief = gt_kernel_report_keep(checker->report, text->str);
}

void gt_onnx_place_node(struct gt_onnx_checker *checker, struct gt_onnx_node *node)
{
	struct gt_kernel_choice *choice = node->choice;
	g_autofree char *opset = g_strdup_printf("%" PRId64, node->opset);
	struct gt_attribute version = { "opset",
					(char *)gt_kernel_report_keep(checker->report, opset) };
	g_ptr_array_add(node->bindings, g_memdup2(&version, sizeof version));
	gt_each(char, provider, checker->providers)
		if (!choice->chosen)
			choice->chosen = best_kernel(node, provider, node->bindings);
	bool is_widened = !choice->chosen && (choice->chosen = widened_kernel(node));
	choice->device = choice->chosen ? choice->chosen->device : "CPU";
	if (!choice->chosen) {
		handle_no_kernel(checker, node);
		return;
	}
	choice->remark = is_widened ? "cast from " HALF : NULL;
	for (size_t i = 0; i < node->def->n_input; i++)
		gt_onnx_add_cast(checker, node->inputs[i], is_widened, choice->function);
	for (size_t i = 0; i < node->def->n_output; i++)
		if (node->outputs[i])
			node->outputs[i]->is_widened = is_widened;
	describe_match(checker, node);
	if (g_str_equal(choice->device, "CPU"))
		find_refusal(checker, node);
	if (g_str_equal(choice->op, "StringNormalizer"))
		check_locale(checker, node);
}
