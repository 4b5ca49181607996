/* Really importing modules, each in a child. */
#include "common/base/text.h"
#include "common/installed/trial.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/imports/imports.h"

enum {
	LINES_QUOTED = 2
};

static void take_success(struct gt_import_result *result)
{
	if (result->loads || result->may_fail_late)
		return;
	gt_each(struct gt_finding, finding, result->findings)
		if (finding->severity == GT_SEVERITY_ERROR) {
			finding->severity = GT_SEVERITY_WARNING;
			gt_finding_add_evidence(finding, "It imported all the same, so its code "
							 "does more than its files show.");
		}
	result->loads = true;
}

static void take_failure(struct gt_import_result *result, const struct gt_child *child)
{
	g_autofree char *words = gt_child_last_lines(child->output, LINES_QUOTED);
	if (result->loads) {
		g_autofree char *end = child->timed_out
					       ? g_strdup("was still running at the time limit")
					       : gt_child_describe_status(child->status);
		struct gt_finding *finding = child->timed_out ? NULL : gt_dlerror_explain(words);
		if (!finding)
			finding = gt_finding_printf(
				"import-failed", GT_SEVERITY_ERROR,
				g_strdup(child->timed_out ? "Import it yourself, and run `graphtop "
							    "stacks PID` to see where it waits. If "
							    "it is only slow, raise --timeout."
							  : "Act on Python's message."),
				"The files of %s show no fault, but the Python that imported it "
				"%s.",
				result->name, end);
		g_ptr_array_insert(result->findings, 0, finding);
	}
	if (*words)
		gt_finding_add_evidence(result->findings->pdata[0], "Really importing it gave: %s",
					words);
	result->loads = result->may_fail_late = false;
}

void gt_imports_report_confirm(struct gt_imports_report *report, int64_t limit_ns)
{
	gt_each(struct gt_import_result, result, report->results) {
		g_autoptr(GError) error = NULL;
		g_auto(gt_child) child = { 0 };
		if (!gt_trial_import(report->installation, result->name, limit_ns, &child,
				     &error)) {
			gt_gap_add(report->batch->gaps, "what really importing does",
				   error->message, "Run opcheck where this Python can run.");
			return;
		}
		result->was_tried = true;
		if (child.status == 0 && !child.timed_out)
			take_success(result);
		else
			take_failure(result, &child);
	}
}
