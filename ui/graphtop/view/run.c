#include "ui/graphtop/view/run.h"

#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "ui/graphtop/view/stacks.h"

static char *describe_end(const struct gt_run_end *end)
{
	g_autofree char *timeout = gt_text_duration(end->timeout_ns);
	if (end->timeout_ns)
		return g_strdup_printf("was ended after no step had finished for %s", timeout);
	return gt_child_describe_status(end->wait_status);
}

void gt_run_conclude(struct gt_diagnosis *diagnosis, const struct gt_run_end *end)
{
	if (end->timeout_ns || diagnosis->verdict != GT_VERDICT_IDLE)
		return;
	g_free(diagnosis->summary);
	diagnosis->verdict = end->was_instrumented && !end->wait_status ? GT_VERDICT_HEALTHY
									: GT_VERDICT_UNKNOWN;
	diagnosis->summary = g_strdup(end->was_instrumented ? "no failed step ended the job."
							    : "no step was seen.");
	if (!end->was_instrumented)
		gt_gap_add(diagnosis->gaps, "what the job's runtime did",
			   "no process ran a step with the probe loaded",
			   "keep LD_PRELOAD and GRAPHTOP_WATCHDOG in the environment of its "
			   "processes");
	else if (end->wait_status)
		gt_gap_add(diagnosis->gaps, "why the command failed",
			   "the runtime saw no error of it", "read the job's own output");
}

void gt_view_run(struct gt_page *page, const struct gt_diagnosis *diagnosis,
		 const struct gt_run_end *end)
{
	g_autofree char *how = describe_end(end);
	gt_view_why_whole(page, diagnosis);
	gt_page_end_line(page);
	gt_page_line(page, GT_PLAIN, "The command %s.", how);
	gt_each(struct gt_process, process, diagnosis->snapshot->processes)
		if (process->stacks->len) {
			gt_page_end_line(page);
			gt_view_process_stacks(page, process);
		}
}

json_t *gt_view_run_json(const struct gt_diagnosis *diagnosis, const struct gt_run_end *end)
{
	json_t *json = gt_view_why_json(diagnosis), *run = json_object();
	gt_json_put(run, "timed_out", json_boolean(end->timeout_ns));
	if (!end->timeout_ns && WIFEXITED(end->wait_status))
		gt_json_put(run, "status", json_integer(WEXITSTATUS(end->wait_status)));
	else if (!end->timeout_ns)
		gt_json_put(run, "signal", json_integer(WTERMSIG(end->wait_status)));
	gt_json_put(json, "run", run);
	for (unsigned i = 0; i < diagnosis->snapshot->processes->len; i++)
		gt_json_put(json_array_get(json_object_get(json, "processes"), i), "stacks",
			    gt_view_process_stacks_json(diagnosis->snapshot->processes->pdata[i]));
	return json;
}
