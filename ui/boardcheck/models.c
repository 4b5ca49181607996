/* The models, against a saved registry or that of the image's runtime. */
#include "inspector/kernels/check.h"
#include "ui/boardcheck/job.h"

bool gt_job_read_models(struct gt_job *job, GError **error)
{
	job->read_models = g_ptr_array_new_with_free_func((GDestroyNotify)gt_model_free);
	for (char **path = job->models; path && *path; path++) {
		struct gt_model *model = gt_model_read(*path, NULL, error);
		if (!model)
			return false;
		g_ptr_array_add(job->read_models, model);
	}
	job->saved_registry = job->registry ? gt_registry_load(job->registry, error) : NULL;
	return !job->registry || job->saved_registry;
}

bool gt_job_check_models(struct gt_job *job, const struct gt_registry *dumped, GError **error)
{
	struct gt_board_report *preflight = job->preflight;
	const struct gt_registry *registry = job->saved_registry ? job->saved_registry : dumped;
	if (!job->models)
		return true;
	if (!registry) {
		gt_gap_add(preflight->gaps, "whether the models have their kernels",
			   "the runtime's registry was not read",
			   "Give --registry, or --run with a runtime that starts.");
		return true;
	}
	gt_each(struct gt_model, model, job->read_models) {
		g_autoptr(gt_kernel_report) report =
			gt_kernels_check_model(model, registry, NULL, error);
		if (!report)
			return false;
		gt_board_report_add_all(preflight, GT_CHECK_MODELS, model->path, report->findings);
		gt_each(struct gt_gap, gap, report->gaps)
			if (report->is_incomplete)
				gt_gap_add(preflight->gaps, gap->what, gap->why, gap->remedy);
	}
	gt_board_report_set_coverage(preflight, GT_CHECK_MODELS, "%u, against %s",
				     job->read_models->len, registry->runtime);
	return true;
}
