#include "ui/graphtop/view/stacks.h"

#include "ui/graphtop/command.h"

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, GT_WITH_FILES | GT_NEEDS_OPERANDS, NULL, &arguments))
		return arguments.status;

	g_autoptr(GError) error = NULL;
	struct gt_capture_options capture = { .depth = GT_DEPTH_THREADS };
	g_autoptr(gt_snapshot) snapshot = gt_operands_load(arguments.operands, &capture, &error);
	if (!snapshot)
		return gt_print_error(error);
	return gt_print_snapshot(snapshot, arguments.json, gt_view_stacks, gt_view_stacks_json);
}

const struct gt_command gt_command_stacks = {
	"stacks", "TARGET...", "Show native and Python stacks, with like threads folded.", run
};
