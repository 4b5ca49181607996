#include "ui/graphtop/command.h"
#include "ui/graphtop/tui/tui.h"

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_autofree char *interval = NULL;
	const GOptionEntry options[] = {
		{ "interval", 0, 0, G_OPTION_ARG_FILENAME, &interval,
		  "Time between refreshes (default 1)", "SECONDS" },
		{ 0 },
	};
	g_auto(gt_arguments) arguments = { 0 };
	int64_t interval_ns = GT_SECOND;
	if (!gt_command_parse(command, words,
			      GT_WITH_WATCH | GT_WITH_FILES | GT_WITH_STRICT | GT_WITH_PATIENCE,
			      options, &arguments))
		return arguments.status;
	if (!gt_cli_seconds(command, "--interval", interval, GT_LONGEST_INTERVAL_S, &interval_ns))
		return GT_EXIT_USAGE;

	g_autoptr(GError) error = NULL;
	struct gt_capture_options capture = { arguments.watch_ns, GT_DEPTH_DETAILS,
					      .socket_only = arguments.socket_only,
					      .follow = true };
	bool reads_input = g_strv_contains((const char *const *)arguments.operands, "-");
	if (!arguments.json && !reads_input &&
	    gt_tui_run(arguments.operands, &capture, arguments.patience_ns,
		       MAX(interval_ns, GT_SHORTEST_INTERVAL_NS), &error))
		return error ? gt_print_error(error) : GT_EXIT_FINE;
	if (!arguments.operands[0])
		return gt_usage_error(NULL, "name a command, a pid or a snapshot");
	return gt_print_why(&arguments, GT_WHY_REPORT);
}

const struct gt_command gt_command_top = {
	"top", "[TARGET...]", "Show a job live on a terminal. This is the default command.", run
};
