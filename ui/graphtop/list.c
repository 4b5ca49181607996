#include "inspector/source/job.h"
#include "ui/graphtop/command.h"
#include "ui/graphtop/view/processes.h"

enum gt_exit gt_print_list(const GArray *pids, bool as_json)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	struct gt_capture_options capture = { .depth = GT_DEPTH_RUNTIME,
					      .spare_threads = true,
					      .skip_unreadable = true };
	if (!gt_capture(snapshot, pids, &capture, &error))
		return gt_print_error(error);
	return gt_print_snapshot(snapshot, as_json, gt_view_list, gt_view_list_json);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, 0, NULL, &arguments))
		return arguments.status;
	if (arguments.operands[0])
		return gt_usage_error(command, "list takes no target");
	g_autoptr(GArray) pids = gt_pids_with_runtime();
	return gt_print_list(pids, arguments.json);
}

const struct gt_command gt_command_list = {
	"list", "", "List the processes on this host that have a framework loaded.", run
};
