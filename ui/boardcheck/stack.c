/* The runtime and its plugins: by their files, and with --run by starting it. */
#include <signal.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "inspector/kernels/dump.h"
#include "symbolcheck/causes/confirm.h"
#include "symbolcheck/causes/dlerror.h"
#include "ui/boardcheck/job.h"
#include "ui/cli/status_line.h"

enum {
	LINES_QUOTED = 2
};

static void add_failure(struct gt_job *job, enum gt_check check, const char *id, const char *path,
			const GError *error)
{
	gt_board_report_set_coverage(job->preflight, check, "%s", path);
	gt_board_report_add(
		job->preflight, check, path, path,
		gt_finding_printf(id, GT_SEVERITY_ERROR,
				  g_strdup("Install it in the image, or correct its path."), "%s.",
				  error->message));
}

void gt_job_find_stack(struct gt_job *job)
{
	bool needs_tensorflow = job->models && !job->registry && (job->run || job->choice.against);
	const char *against = job->choice.against ? job->choice.against : "python3";
	g_autoptr(GError) error = NULL;
	if (!job->choice.against && !job->plugins && !needs_tensorflow)
		return;
	job->runtime = gt_batch_runtime(job->batch, needs_tensorflow ? &gt_tensorflow_files : NULL,
					&error);
	if (!job->runtime) {
		add_failure(job, GT_CHECK_RUNTIME, "runtime-missing", against, error);
		return;
	}
	gt_board_report_set_coverage(job->preflight, GT_CHECK_RUNTIME, "%s, by its files",
				     job->runtime->name);
	for (char **plugin = job->plugins; plugin && *plugin; plugin++) {
		g_autoptr(GError) problem = NULL;
		if (!gt_batch_add(job->batch, *plugin, &problem))
			add_failure(job, GT_CHECK_PLUGINS, "plugin-missing", *plugin, problem);
	}
}

static struct gt_finding *explain_no_start(struct gt_job *job, const struct gt_trial_step *start)
{
	struct gt_finding *finding =
		start->signal == SIGILL ? gt_job_find_illegal(job, NULL) : NULL;
	if (finding)
		return finding;
	finding = gt_finding_printf(
		"runtime-fails", GT_SEVERITY_ERROR,
		g_strdup(start->end == GT_TRIAL_TIMED_OUT
				 ? "Raise --timeout: emulation is slow."
				 : "Fix the other errors first, or else act on its message."),
		"%s does not start: %s.", job->runtime->name,
		start->message ? start->message : "it ran out of time");
	g_autofree char *lines = gt_child_last_lines(start->output, LINES_QUOTED);
	if (*lines)
		gt_finding_add_evidence(finding, "It said: %s", lines);
	return finding;
}

static void apply_trial(struct gt_job *job, const GPtrArray *chosen, GPtrArray *steps)
{
	for (unsigned i = 0; i < chosen->len; i++) {
		struct gt_plugin_result *result = chosen->pdata[i];
		const struct gt_trial_step *step = steps->pdata[i + 1];
		if (step->signal == SIGILL)
			gt_plugin_result_add(result, gt_job_find_illegal(job, result->place.path));
		gt_plugin_result_apply_trial(result, steps, i + 1, job->choice.limit_ns,
					     job->preflight->gaps);
	}
}

/* One start serves all, since under emulation it takes minutes. Returns the registry, or NULL. */
static struct gt_registry *start_runtime(struct gt_job *job)
{
	struct gt_board_report *preflight = job->preflight;
	const struct gt_simulated_runtime *runtime = job->runtime;
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_auto(GStrv) plugins = gt_plugin_results_choose(job->batch->results, runtime, chosen);
	const struct gt_trial_options options = {
		.plugins = (const char *const *)plugins,
		.describe = job->models && !job->registry,
		.limit_ns = job->choice.limit_ns,
		.cpu = gt_board_cpu(preflight->board, &runtime->process->machine),
		.page_size = gt_job_page_size(job),
	};
	gt_status_line_show("Starting the runtime");
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) steps =
		options.cpu ? gt_trial_run(runtime->installation, &options, &error) : NULL;
	if (error)
		gt_gap_add(preflight->gaps, "whether the runtime and its plugins really start",
			   error->message, "Install qemu-user-static, or use --this-board.");
	if (!steps)
		return NULL;
	const struct gt_trial_step *start = steps->pdata[0];
	gt_board_report_set_coverage(preflight, GT_CHECK_RUNTIME, "%s, started", runtime->name);
	if (start->end != GT_TRIAL_LOADED) {
		gt_board_report_add(preflight, GT_CHECK_RUNTIME, "", runtime->installation->given,
				    explain_no_start(job, start));
		return NULL;
	}
	apply_trial(job, chosen, steps);
	return options.describe ? gt_registry_of_step(steps->pdata[steps->len - 1], NULL) : NULL;
}

bool gt_job_check_stack(struct gt_job *job, GError **error)
{
	g_autoptr(gt_registry) dumped = job->run && job->runtime ? start_runtime(job) : NULL;
	unsigned tried = 0;
	gt_each(struct gt_plugin_result, result, job->batch->results) {
		gt_board_report_add_all(job->preflight, GT_CHECK_PLUGINS, result->path,
					result->findings);
		tried += result->after != NULL;
		gt_board_report_set_coverage(job->preflight, GT_CHECK_PLUGINS, "%u, %s",
					     job->batch->results->len,
					     tried ? "loaded" : "by their files");
	}
	return gt_job_check_models(job, dumped, error);
}
