#include "ui/graphtop/view/run.h"

#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "ui/graphtop/view/stacks.h"

static char *describe_end(const struct gt_run_outcome *outcome)
{
	g_autofree char *timeout = gt_text_duration(outcome->timeout_ns);
	if (outcome->timeout_ns)
		return g_strdup_printf("was ended after no step had finished for %s", timeout);
	return gt_child_describe_status(outcome->wait_status);
}

void gt_view_run(struct gt_page *page, const struct gt_diagnosis *diagnosis,
		 const struct gt_run_outcome *outcome)
{
	g_autofree char *how = describe_end(outcome);
	gt_view_why_whole(page, diagnosis);
	gt_page_end_line(page);
	gt_page_line(page, GT_PLAIN, "The command %s.", how);
	gt_view_add_stacks(page, diagnosis->snapshot);
}

json_t *gt_view_run_json(const struct gt_diagnosis *diagnosis, const struct gt_run_outcome *outcome)
{
	json_t *json = gt_view_why_json(diagnosis), *run = json_object();
	gt_json_put(run, "timed_out", json_boolean(outcome->timeout_ns));
	if (!outcome->timeout_ns && WIFEXITED(outcome->wait_status))
		gt_json_put(run, "status", json_integer(WEXITSTATUS(outcome->wait_status)));
	else if (!outcome->timeout_ns)
		gt_json_put(run, "signal", json_integer(WTERMSIG(outcome->wait_status)));
	gt_json_put(json, "run", run);
	gt_view_add_stacks_json(json, diagnosis->snapshot);
	return json;
}
