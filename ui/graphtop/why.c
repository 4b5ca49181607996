#include "ui/graphtop/view/why.h"

#include "ui/graphtop/command.h"

static enum gt_exit run(const struct gt_command *command, char **words)
{
	gboolean strict = FALSE;
	const GOptionEntry options[] = {
		{ "strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Exit with 1 on a warning too",
		  NULL },
		{ 0 },
	};
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, GT_WITH_WATCH | GT_NEEDS_OPERANDS, options,
			      &arguments))
		return arguments.status;

	g_autoptr(GError) error = NULL;
	struct gt_capture_options capture = { .watch_ns = arguments.watch_ns,
					      .depth = GT_DEPTH_RUNTIME,
					      .socket_only = arguments.socket_only,
					      .follow = true };
	g_autoptr(gt_snapshot) snapshot = gt_targets_load(arguments.operands, &capture, &error);
	if (!snapshot)
		return gt_failure(error);

	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot);
	enum gt_exit status = gt_report_exit(diagnosis->findings,
					     diagnosis->verdict == GT_VERDICT_UNKNOWN, strict);
	if (arguments.json)
		return gt_print_json(gt_view_why_json(diagnosis), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_why(&page, diagnosis);
	return gt_print_text(page.text->str, status);
}

const struct gt_command gt_command_why = {
	"why", "TARGET...", "Say whether a job is hung, on which node, and whose fault it is.", run
};
