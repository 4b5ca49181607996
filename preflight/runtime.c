/* Checking the runtime and its plugins by their files, and with --run by starting it. */
#include <signal.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "inspector/kernels/tensorflow/dump.h"
#include "symbolcheck/causes/confirm.h"

#include "preflight/steps.h"

enum {
	LINES_QUOTED = 2
};

static void add_failure(struct gt_preflight *preflight, enum gt_check check, const char *id,
			const char *path, const GError *error)
{
	gt_board_report_set_coverage(preflight->report, check, "%s", path);
	gt_board_report_add(
		preflight->report, check, path, path,
		gt_finding_printf(id, GT_SEVERITY_ERROR,
				  g_strdup("Install it in the image, or correct its path."), "%s.",
				  error->message));
}

void gt_preflight_find_runtime(struct gt_preflight *preflight)
{
	bool needs_python = preflight->options->run &&
			    (gt_preflight_needs_registry(preflight, GT_FAMILY_LITERT) ||
			     gt_preflight_needs_registry(preflight, GT_FAMILY_ONNX));
	bool needs_tensorflow = gt_preflight_needs_registry(preflight, GT_FAMILY_TENSORFLOW) &&
				(preflight->options->run || preflight->options->against);
	const char *against = preflight->options->against ? preflight->options->against : "python3";
	g_autoptr(GError) error = NULL;
	if (!preflight->options->against && !preflight->plugins && !needs_tensorflow &&
	    !needs_python)
		return;
	preflight->runtime = gt_batch_runtime(
		preflight->batch, needs_tensorflow ? &gt_tensorflow_files : NULL, &error);
	if (!preflight->runtime) {
		add_failure(preflight, GT_CHECK_RUNTIME, "runtime-missing", against, error);
		return;
	}
	gt_board_report_set_coverage(preflight->report, GT_CHECK_RUNTIME, "%s, by its files",
				     preflight->runtime->name);
	for (char **plugin = preflight->plugins; plugin && *plugin; plugin++) {
		g_autoptr(GError) problem = NULL;
		if (!gt_batch_add(preflight->batch, *plugin, &problem))
			add_failure(preflight, GT_CHECK_PLUGINS, "plugin-missing", *plugin,
				    problem);
	}
}

static struct gt_finding *explain_no_start(struct gt_preflight *preflight,
					   const struct gt_trial_step *start)
{
	struct gt_finding *finding =
		start->signal == SIGILL ? gt_preflight_find_illegal(preflight, NULL) : NULL;
	if (!finding)
		finding = gt_preflight_explain_page_size(preflight, preflight->runtime->name,
							 start->output);
	if (finding)
		return finding;
	finding = gt_finding_printf(
		"runtime-fails", GT_SEVERITY_ERROR,
		g_strdup(start->end == GT_TRIAL_TIMED_OUT
				 ? "Raise --timeout: emulation is slow."
				 : "Fix the other errors first, or else act on its message."),
		"%s does not start: %s.", preflight->runtime->name,
		start->message ? start->message : "it ran out of time");
	g_autofree char *lines = gt_child_last_lines(start->output, LINES_QUOTED);
	if (*lines)
		gt_finding_add_evidence(finding, "It said: %s", lines);
	return finding;
}

static void apply_trial(struct gt_preflight *preflight, const GPtrArray *chosen, GPtrArray *steps)
{
	for (unsigned i = 0; i < chosen->len; i++) {
		struct gt_plugin_result *result = chosen->pdata[i];
		const struct gt_trial_step *step = steps->pdata[i + 1];
		if (step->signal == SIGILL)
			gt_plugin_result_add(
				result, gt_preflight_find_illegal(preflight, result->place.path));
		gt_plugin_result_apply_trial(result, steps, i + 1, preflight->options->limit_ns,
					     preflight->report->gaps);
	}
}

/*
 * The runtime starts once for all plugins and models, since that takes minutes under emulation.
 * Returns its registry, or NULL.
 */
static struct gt_registry *start_runtime(struct gt_preflight *preflight)
{
	struct gt_board_report *report = preflight->report;
	const struct gt_simulated_runtime *runtime = preflight->runtime;
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_auto(GStrv) plugins =
		gt_plugin_results_choose(preflight->batch->results, runtime, chosen);
	const struct gt_trial_options options = {
		.plugins = (const char *const *)plugins,
		.describe = gt_preflight_needs_registry(preflight, GT_FAMILY_TENSORFLOW),
		.limit_ns = preflight->options->limit_ns,
		.cpu = gt_board_cpu(report->board, &runtime->process->machine),
		.page_size = gt_preflight_page_size(preflight, &runtime->process->machine),
	};
	preflight->options->on_step("Starting the runtime");
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) steps =
		options.cpu ? gt_trial_run(runtime->installation, &options, &error) : NULL;
	if (error)
		gt_gap_add(report->gaps, "whether the runtime and its plugins really start",
			   error->message, "Install qemu-user-static, or use --this-board.");
	if (!steps)
		return NULL;
	const struct gt_trial_step *start = steps->pdata[0];
	gt_board_report_set_coverage(report, GT_CHECK_RUNTIME, "%s, started", runtime->name);
	if (start->end != GT_TRIAL_LOADED) {
		gt_board_report_add(report, GT_CHECK_RUNTIME, "", runtime->installation->given,
				    explain_no_start(preflight, start));
		return NULL;
	}
	apply_trial(preflight, chosen, steps);
	return options.describe ? gt_registry_of_step(steps->pdata[steps->len - 1], NULL) : NULL;
}

bool gt_preflight_check_runtime(struct gt_preflight *preflight, GError **error)
{
	g_autoptr(gt_registry) dumped =
		preflight->options->run && preflight->runtime ? start_runtime(preflight) : NULL;
	unsigned tried = 0;
	gt_each(struct gt_plugin_result, result, preflight->batch->results) {
		gt_board_report_add_all(preflight->report, GT_CHECK_PLUGINS, result->path,
					result->findings);
		tried += result->after != NULL;
		gt_board_report_set_coverage(preflight->report, GT_CHECK_PLUGINS, "%u, %s",
					     preflight->batch->results->len,
					     tried ? "loaded" : "by their files");
	}
	return gt_preflight_check_models(preflight, dumped, error);
}
