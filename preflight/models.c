/* Checking the models against a saved registry, or against that of the image's runtime. */
#include "common/base/text.h"
#include "inspector/kernels/formats/runtime.h"
#include "preflight/steps.h"

bool gt_preflight_read_models(struct gt_preflight *preflight, GError **error)
{
	preflight->models = g_ptr_array_new_with_free_func((GDestroyNotify)gt_model_file_free);
	for (char **path = preflight->options->models; path && *path; path++) {
		struct gt_model_file *model = gt_model_file_read(*path, NULL, error);
		if (!model)
			return false;
		g_ptr_array_add(preflight->models, model);
	}
	preflight->saved_registry = preflight->options->registry
					    ? gt_registry_load(preflight->options->registry, error)
					    : NULL;
	return !preflight->options->registry || preflight->saved_registry;
}

/* A saved registry that fits no model is a mistake, which the check of the first one reports. */
static bool uses_saved_registry(const struct gt_preflight *preflight, enum gt_model_family family)
{
	const struct gt_registry *saved = preflight->saved_registry;
	gt_each(struct gt_model_file, model, preflight->models)
		if (saved && model->family == saved->family)
			return family == saved->family;
	return saved != NULL;
}

bool gt_preflight_needs_registry(const struct gt_preflight *preflight, enum gt_model_family family)
{
	gt_each(struct gt_model_file, model, preflight->models)
		if (model->family == family)
			return !uses_saved_registry(preflight, family);
	return false;
}

/* Start the image's LiteRT or ONNX Runtime, which also loads the @p models. */
static struct gt_registry *ask_runtime(struct gt_preflight *preflight, const GPtrArray *models)
{
	const struct gt_preflight_options *options = preflight->options;
	if (!options->run || !preflight->runtime)
		return NULL;
	// Among models of several formats, the plugins are taken to be TensorFlow's.
	bool owns_plugins = models->len == preflight->models->len;
	const struct gt_registry_request request = {
		.root = preflight->root,
		.against = options->against,
		.settings = options->settings,
		.trial = { .plugins = owns_plugins ? (const char *const *)preflight->plugins : NULL,
			   .limit_ns = options->limit_ns,
			   .cpu = gt_board_cpu(preflight->report->board,
					       &preflight->runtime->process->machine),
			   .page_size = gt_preflight_page_size(
				   preflight, &preflight->runtime->process->machine) },
		.models = models,
	};
	if (!request.trial.cpu)
		return NULL;
	options->on_step("Loading the models");
	g_autoptr(GError) error = NULL;
	struct gt_registry *registry = gt_registry_request_run(&request, &error);
	const char *path = ((struct gt_model_file *)models->pdata[0])->path;
	if (g_error_matches(error, GT_ERROR, GT_ERROR_DENIED))
		gt_gap_add(preflight->report->gaps, "whether the models' runtime starts",
			   error->message,
			   "Raise --timeout, install qemu-user-static, or use --this-board.");
	else if (error)
		gt_board_report_add(preflight->report, GT_CHECK_RUNTIME, path,
				    preflight->runtime->installation->given,
				    gt_finding_printf(error->code == GT_ERROR_FORMAT
							      ? "runtime-missing"
							      : "runtime-fails",
						      GT_SEVERITY_ERROR,
						      g_strdup("Install the model's runtime in the "
							       "image, or act on its message."),
						      "%s.", error->message));
	return registry;
}

static bool check_with(struct gt_board_report *report, const GPtrArray *models,
		       const struct gt_registry *registry, GError **error)
{
	gt_each(struct gt_model_file, model, models) {
		g_autoptr(gt_kernel_report) kernels =
			gt_model_file_check(model, registry, NULL, error);
		if (!kernels)
			return false;
		gt_board_report_add_all(report, GT_CHECK_MODELS, model->path, kernels->findings);
		gt_each(struct gt_gap, gap, kernels->gaps)
			if (kernels->is_incomplete)
				gt_gap_add(report->gaps, gap->what, gap->why, gap->remedy);
	}
	return true;
}

bool gt_preflight_check_models(struct gt_preflight *preflight, const struct gt_registry *dumped,
			       GError **error)
{
	g_autoptr(GPtrArray) runtimes = g_ptr_array_new_with_free_func(g_free);
	unsigned checked = 0;
	for (enum gt_model_family family = 0; family < GT_FAMILIES; family++) {
		g_autoptr(GPtrArray) models = g_ptr_array_new();
		gt_each(struct gt_model_file, model, preflight->models)
			if (model->family == family)
				g_ptr_array_add(models, model);
		if (!models->len)
			continue;
		bool is_saved = uses_saved_registry(preflight, family);
		bool is_dumped = family == GT_FAMILY_TENSORFLOW;
		g_autoptr(gt_registry) asked =
			is_saved || is_dumped ? NULL : ask_runtime(preflight, models);
		const struct gt_registry *registry = is_saved	 ? preflight->saved_registry
						     : is_dumped ? dumped
								 : asked;
		if (!registry) {
			gt_gap_add(preflight->report->gaps, "whether the models have their kernels",
				   "the runtime's registry was not read",
				   "Give --registry, or --run with a runtime that starts.");
			continue;
		}
		if (!check_with(preflight->report, models, registry, error))
			return false;
		checked += models->len;
		gt_text_add_once(runtimes, registry->runtime);
	}
	g_autofree char *names = gt_text_list(runtimes, GT_FAMILIES);
	if (checked)
		gt_board_report_set_coverage(preflight->report, GT_CHECK_MODELS, "%u, against %s",
					     checked, names);
	return true;
}
