#include "symbolcheck/causes/confirm.h"

#include "common/base/child.h"
#include "common/base/text.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/causes/numpy.h"

enum {
	LINES_QUOTED = 3
};

static struct gt_finding *explain_failure(const struct gt_plugin_result *result,
					  const struct gt_trial_step *step, int64_t limit_ns)
{
	const char *name = gt_text_basename(result->place.path);
	if (step->end == GT_TRIAL_TIMED_OUT) {
		g_autofree char *limit = gt_text_duration(limit_ns);
		return gt_finding_printf(
			"constructor-hang", GT_SEVERITY_ERROR,
			g_strdup("Load it in the runtime, and run `graphtop stacks "
				 "PID` to see where it "
				 "waits. If it is only slow, raise --timeout."),
			"%s was still loading after %s.", name, limit);
	}
	struct gt_finding *known =
		gt_dlerror_explain(step->end == GT_TRIAL_REFUSED ? step->message : step->output);
	if (known)
		return known;
	if (step->end == GT_TRIAL_REFUSED)
		return gt_finding_printf("load-refused", GT_SEVERITY_ERROR,
					 g_strdup("Act on the runtime's message."),
					 "The runtime refused %s.", name);
	return gt_finding_printf(
		"constructor-crash", GT_SEVERITY_ERROR,
		g_strdup("Load it under gdb to see which static constructor fails. A "
			 "plugin that was "
			 "built with another version's headers often does."),
		"The process %s while it ran the constructors of %s.", step->message, name);
}

static void take_success(struct gt_plugin_result *result)
{
	gt_each(struct gt_finding, finding, result->findings)
		if (finding->severity == GT_SEVERITY_ERROR &&
		    !g_str_equal(finding->id, GT_NUMPY_ABI)) {
			finding->severity = GT_SEVERITY_WARNING;
			gt_finding_add_evidence(finding,
						"It loaded all the same, so the runtime loads "
						"more than its files show.");
		}
	g_ptr_array_set_size(result->unresolved, 0);
	gt_findings_sort(result->findings);
	result->loads = !gt_findings_have(result->findings, GT_SEVERITY_ERROR);
}

static void take_failure(struct gt_plugin_result *result, const struct gt_trial_step *step,
			 int64_t limit_ns)
{
	if (result->loads)
		gt_plugin_result_add(result, explain_failure(result, step, limit_ns));
	g_autofree char *words = gt_child_last_lines(
		step->end == GT_TRIAL_REFUSED ? step->message : step->output, LINES_QUOTED);
	if (*words)
		gt_finding_add_evidence(result->findings->pdata[0], "Really loading it gave: %s",
					words);
}

static struct gt_finding *explain_no_start(const struct gt_simulated_runtime *runtime,
					   const struct gt_trial_step *start)
{
	struct gt_finding *finding = gt_finding_printf(
		"runtime-fails", GT_SEVERITY_ERROR,
		g_strdup(runtime->installation->is_python
				 ? "Make the runtime start by itself first: `opcheck imports "
				   "--load` tells why it does not."
				 : "Make the runtime start by itself first."),
		"%s itself does not start: %s.", runtime->name, start->message);
	g_autofree char *lines = gt_child_last_lines(start->output, LINES_QUOTED);
	if (*lines)
		gt_finding_add_evidence(finding, "It said: %s", lines);
	return finding;
}

/* @p start is NULL if the runtime could not even be launched. */
static void take_no_start(const struct gt_simulated_runtime *runtime,
			  const struct gt_trial_step *start, const GError *error,
			  const GPtrArray *results, GPtrArray *gaps)
{
	bool has_failed = start && start->end != GT_TRIAL_TIMED_OUT;
	gt_each(struct gt_plugin_result, result, results) {
		if (result->runtime != runtime)
			continue;
		result->is_untried = true;
		if (has_failed && !runtime->failure) {
			g_ptr_array_insert(result->findings, 0, explain_no_start(runtime, start));
			gt_plugin_result_add(result, NULL);
		}
	}
	if (!has_failed)
		gt_gap_add(gaps, "what really loading does",
			   start ? "the runtime did not start in time" : error->message,
			   start ? "Raise --timeout." : "Make the runtime start by itself first.");
}

char **gt_plugin_results_choose(const GPtrArray *results,
				const struct gt_simulated_runtime *runtime, GPtrArray *chosen)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	gt_each(struct gt_plugin_result, result, results) {
		if (result->runtime != runtime || result->is_dependency ||
		    (!result->loads && !gt_findings_have(result->findings, GT_SEVERITY_ERROR)))
			continue;
		const struct gt_rootfs_path *place = &result->place;
		g_autofree char *outside = place->root == runtime->installation->root
						   ? NULL
						   : gt_rootfs_locate(place->root, place->path);
		g_ptr_array_add(chosen, result);
		g_strv_builder_add(paths, outside ? outside : place->path);
	}
	return g_strv_builder_end(paths);
}

void gt_plugin_result_apply_trial(struct gt_plugin_result *result, GPtrArray *steps, unsigned index,
				  int64_t limit_ns, GPtrArray *gaps)
{
	const struct gt_trial_step *step = steps->pdata[index];
	if (step->end == GT_TRIAL_NOT_TRIED) {
		result->is_untried = true;
		gt_gap_add(gaps, result->path, "the runtime ended before it could be loaded",
			   "Check it by itself.");
		return;
	}
	result->trial = g_ptr_array_ref(steps);
	result->before = steps->pdata[0];
	result->after = step;
	if (step->end == GT_TRIAL_LOADED)
		take_success(result);
	else
		take_failure(result, step, limit_ns);
}

static void confirm_in_runtime(const GPtrArray *results, const struct gt_simulated_runtime *runtime,
			       int64_t limit_ns, GPtrArray *gaps)
{
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_auto(GStrv) paths = gt_plugin_results_choose(results, runtime, chosen);
	const struct gt_trial_options options = { .plugins = (const char *const *)paths,
						  .separately = true,
						  .limit_ns = limit_ns };
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) steps = gt_trial_run(runtime->installation, &options, &error);
	const struct gt_trial_step *start = steps ? steps->pdata[0] : NULL;
	if (!start || start->end != GT_TRIAL_LOADED)
		take_no_start(runtime, start, error, results, gaps);
	else
		for (unsigned i = 0; i < chosen->len; i++)
			gt_plugin_result_apply_trial(chosen->pdata[i], steps, i + 1, limit_ns,
						     gaps);
}

void gt_batch_confirm(struct gt_batch *batch, int64_t limit_ns)
{
	gt_each(struct gt_simulated_runtime, runtime, batch->runtimes)
		confirm_in_runtime(batch->results, runtime, limit_ns, batch->gaps);
}
