#include "inspector/source/job.h"
#include "ui/graphtop/command.h"
#include "ui/graphtop/view/processes.h"

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, 0, NULL, &arguments))
		return arguments.status;
	if (arguments.operands[0])
		return gt_usage_error(command, "list takes no target");

	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) pids = gt_job_candidates();
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	struct gt_capture_options capture = { .depth = GT_DEPTH_RUNTIME, .skip_unreadable = true };
	if (!gt_capture(snapshot, pids, &capture, &error))
		return gt_failure(error);

	enum gt_exit status =
		gt_snapshot_is_incomplete(snapshot) ? GT_EXIT_INCOMPLETE : GT_EXIT_FINE;
	if (arguments.json)
		return gt_print_json(gt_view_list_json(snapshot), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_list(&page, snapshot);
	return gt_print_text(page.text->str, status);
}

const struct gt_command gt_command_list = { "list", "",
					    "List the TensorFlow processes on this host.", run };
