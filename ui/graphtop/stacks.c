#include "ui/graphtop/view/stacks.h"

#include "ui/graphtop/command.h"

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, GT_NEEDS_OPERANDS, NULL, &arguments))
		return arguments.status;

	g_autoptr(GError) error = NULL;
	struct gt_capture_options capture = { .depth = GT_DEPTH_THREADS };
	g_autoptr(gt_snapshot) snapshot = gt_targets_load(arguments.operands, &capture, &error);
	if (!snapshot)
		return gt_failure(error);

	enum gt_exit status =
		gt_snapshot_is_incomplete(snapshot) ? GT_EXIT_INCOMPLETE : GT_EXIT_FINE;
	if (arguments.json)
		return gt_print_json(gt_view_stacks_json(snapshot), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_stacks(&page, snapshot);
	return gt_print_text(page.text->str, status);
}

const struct gt_command gt_command_stacks = {
	"stacks", "TARGET...", "Show native and Python stacks, with like threads folded.", run
};
