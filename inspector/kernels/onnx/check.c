#include "inspector/kernels/onnx/check.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/mismatch.h"
#include "inspector/kernels/onnx/checker.h"

/* The newest IR version and standard opset that each release loads, as found by trying them. */
static const struct {
	const char *release;
	int ir_version, opset;
} releases[] = {
	{ "1.16", 9, 19 },  { "1.17", 9, 20 },	{ "1.18", 10, 21 }, { "1.21", 10, 22 },
	{ "1.23", 11, 23 }, { "1.24", 13, 25 }, { "1.25", 13, 26 }, { "1.32", 14, 28 },
};

static char *needed_runtime(const struct gt_onnx_checker *checker)
{
	int opset = GPOINTER_TO_INT(g_hash_table_lookup(checker->opsets, ""));
	for (size_t i = 0; i < G_N_ELEMENTS(releases); i++)
		if (releases[i].ir_version >= checker->model->ir_version &&
		    releases[i].opset >= opset)
			return gt_registry_is_before(checker->registry, releases[i].release)
				       ? g_strdup_printf("Use ONNX Runtime %s or later.",
							 releases[i].release)
				       : g_strdup("Use a newer ONNX Runtime.");
	return g_strdup_printf("Use an ONNX Runtime that is newer than %s.",
			       releases[G_N_ELEMENTS(releases) - 1].release);
}

static void check_ir_version(const struct gt_onnx_checker *checker)
{
	int limit =
		(int)json_integer_value(json_object_get(checker->registry->document, "ir_version"));
	if (checker->model->ir_version <= limit)
		return;
	g_autofree char *runtime = needed_runtime(checker);
	struct gt_finding *finding = gt_finding_printf(
		"format-too-new", GT_SEVERITY_ERROR,
		g_strdup_printf("%s\nOr set model.ir_version = %d before onnx.save, which is "
				"enough unless the model uses newer types.",
				runtime, limit),
		"the model has IR version %" PRId64 ", and this runtime reads up to %d",
		checker->model->ir_version, limit);
	gt_finding_add_evidence(finding, "The runtime will say: Unsupported model IR version.");
	gt_findings_add(checker->report->findings, finding);
}

static void check_opset(const struct gt_onnx_checker *checker, const char *domain, int version)
{
	const json_t *known =
		json_object_get(json_object_get(checker->registry->document, "opsets"), domain);
	int limit = (int)json_integer_value(known);
	if (!known || version <= limit || checker->report->has_loaded)
		return;
	g_autofree char *runtime = needed_runtime(checker);
	g_autofree char *summary =
		g_strdup_printf("the model needs opset %d%s%s, and this runtime has up to %d",
				version, *domain ? " of " : "", domain, limit);
	struct gt_finding *finding = gt_kernel_report_finding(checker->report, "opset-too-new",
							      GT_SEVERITY_ERROR, NULL, summary);
	gt_text_replace(
		&finding->advice,
		*domain ? g_strdup_printf("%s\nOr export with opset %d of %s.", runtime, limit,
					  domain)
			: g_strdup_printf("%s\nOr export with opset %d, or try "
					  "onnx.version_converter.convert_version(model, %d).",
					  runtime, limit, limit));
}

GPtrArray *gt_onnx_providers(const char *list)
{
	GPtrArray *providers = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *upper = g_ascii_strup(list ? list : "", -1);
	g_auto(GStrv) names = g_strsplit_set(upper, ", ", -1);
	for (char **name = names; *name; name++) {
		char *suffix = strstr(*name, "EXECUTIONPROVIDER");
		if (suffix)
			*suffix = '\0';
		if (**name)
			gt_text_add_once(providers, *name);
	}
	gt_text_add_once(providers, "CPU");
	return providers;
}

static bool lists_kernels(const struct gt_registry *registry, const char *provider)
{
	gt_each(struct gt_op, op, registry->ops)
		gt_each(struct gt_kernel, kernel, op->kernels)
			if (g_str_equal(kernel->device, provider))
				return true;
	return false;
}

static void check_provider(const struct gt_onnx_checker *checker, const char *provider)
{
	const struct gt_registry *registry = checker->registry;
	if (!g_ptr_array_find_with_equal_func(registry->devices, provider, g_str_equal, NULL)) {
		struct gt_finding *finding = gt_finding_printf(
			"device-absent", GT_SEVERITY_ERROR,
			g_strdup("Use a build that has it, such as onnxruntime-gpu for CUDA. "
				 "Python's InferenceSession only warns, and runs on the CPU."),
			"there is no execution provider %s", provider);
		gt_finding_add_listing(finding, "This runtime has", registry->devices);
		gt_findings_add(checker->report->findings, finding);
	} else if (!g_str_equal(provider, "CPU") && !lists_kernels(registry, provider)) {
		g_autofree char *what =
			g_strdup_printf("which nodes the provider %s takes", provider);
		gt_kernel_report_add_gap(
			checker->report, what,
			"it lists no kernels for these ops, so they were checked for the CPU",
			"load the model with log_severity_level = 0, which prints each node's "
			"provider");
	}
}

bool gt_onnx_check(const Onnx__Model *model, const struct gt_registry *registry,
		   const char *providers, struct gt_kernel_report *report, GError **error)
{
	g_autoptr(GPtrArray) ordered = gt_onnx_providers(providers);
	g_autoptr(GHashTable) functions =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) opsets = g_hash_table_new(g_str_hash, g_str_equal);
	struct gt_onnx_checker checker = { model, registry, report, ordered, functions, opsets };
	for (size_t i = 0; i < model->n_functions; i++) {
		Onnx__Function *function = model->functions[i];
		g_autofree char *op = gt_onnx_op_name(function->domain, function->name);
		g_hash_table_insert(functions, g_strconcat(op, " ", function->overload, NULL),
				    function);
	}
	for (size_t i = 0; i < model->n_opset_import; i++)
		g_hash_table_insert(
			opsets, (char *)gt_onnx_domain(model->opset_import[i]->domain),
			GINT_TO_POINTER(CLAMP(model->opset_import[i]->version, 0, INT32_MAX)));
	check_ir_version(&checker);
	for (size_t i = 0; i < model->n_opset_import; i++) {
		const char *domain = gt_onnx_domain(model->opset_import[i]->domain);
		check_opset(&checker, domain, GPOINTER_TO_INT(g_hash_table_lookup(opsets, domain)));
	}
	gt_each(char, provider, ordered)
		check_provider(&checker, provider);
	if (!gt_onnx_check_graph(&checker, error))
		return false;
	// After an error, types are unknown as a matter of course.
	if (checker.has_unknown_types && !report->has_loaded &&
	    gt_kernel_report_is_runnable(report))
		gt_kernel_report_add_gap(
			report, "the types of some values",
			"the model does not declare them, and they could not be inferred",
			"run onnx.shape_inference.infer_shapes on it, or " GT_ONNX_TRY_IT);
	return true;
}
