/* Checking the models against a saved registry, or against that of the image's runtime. */
#include "inspector/kernels/tensorflow/check.h"
#include "preflight/steps.h"

bool gt_preflight_read_models(struct gt_preflight *preflight, GError **error)
{
	preflight->models = g_ptr_array_new_with_free_func((GDestroyNotify)gt_tfmodel_free);
	for (char **path = preflight->options->models; path && *path; path++) {
		struct gt_tfmodel *model = gt_tfmodel_read(*path, NULL, error);
		if (!model)
			return false;
		g_ptr_array_add(preflight->models, model);
	}
	preflight->saved_registry = preflight->options->registry
					    ? gt_registry_load(preflight->options->registry, error)
					    : NULL;
	return !preflight->options->registry || preflight->saved_registry;
}

bool gt_preflight_check_models(struct gt_preflight *preflight, const struct gt_registry *dumped,
			       GError **error)
{
	struct gt_board_report *report = preflight->report;
	const struct gt_registry *registry =
		preflight->saved_registry ? preflight->saved_registry : dumped;
	if (!preflight->options->models)
		return true;
	if (!registry) {
		gt_gap_add(report->gaps, "whether the models have their kernels",
			   "the runtime's registry was not read",
			   "Give --registry, or --run with a runtime that starts.");
		return true;
	}
	gt_each(struct gt_tfmodel, model, preflight->models) {
		g_autoptr(gt_kernel_report) kernels =
			gt_tfmodel_check(model, registry, NULL, error);
		if (!kernels)
			return false;
		gt_board_report_add_all(report, GT_CHECK_MODELS, model->path, kernels->findings);
		gt_each(struct gt_gap, gap, kernels->gaps)
			if (kernels->is_incomplete)
				gt_gap_add(report->gaps, gap->what, gap->why, gap->remedy);
	}
	gt_board_report_set_coverage(report, GT_CHECK_MODELS, "%u, against %s",
				     preflight->models->len, registry->runtime);
	return true;
}
