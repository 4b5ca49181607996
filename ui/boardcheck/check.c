#include "preflight/baseline.h"
#include "preflight/preflight.h"
#include "ui/boardcheck/commands.h"
#include "ui/boardcheck/view.h"
#include "ui/cli/runtime.h"
#include "ui/cli/status_line.h"
#include "ui/report/ci.h"

struct arguments {
	struct gt_preflight_options options; /**< GLib fills in the strings and lists directly. */
	char *board, *baseline;
	int partition;
	gboolean this_board, run;
};

static void arguments_clear(struct arguments *given)
{
	g_free(given->board);
	g_free(given->baseline);
	g_free(given->options.platform);
	g_free(given->options.registry);
	g_strfreev(given->options.paths);
	g_strfreev(given->options.plugins);
	g_strfreev(given->options.models);
	g_strfreev(given->options.smoke_commands);
}

static const char *bad_usage(const struct arguments *given, char **operands)
{
	if (given->this_board
		    ? given->board || *operands || given->partition || given->options.platform
		    : !given->board || g_strv_length(operands) != 1)
		return "give --board and one image, or --this-board and none";
	if (given->partition < 0)
		return "--partition counts from 1";
	for (char **line = given->options.smoke_commands; line && *line; line++)
		if (!g_shell_parse_argv(*line, NULL, NULL, NULL))
			return "--smoke takes a command, quoted as for a shell";
	return NULL;
}

static bool save_for_ci(const struct gt_ci *ci, const struct gt_board_report *report,
			GError **error)
{
	g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(struct gt_case));
	g_autoptr(GPtrArray) lists =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	for (enum gt_check check = 0; check < GT_CHECKS; check++) {
		g_ptr_array_add(lists, gt_board_report_findings(report, check));
		if (gt_board_report_result(report, check))
			g_array_append_vals(
				cases,
				&(struct gt_case){ gt_check_names[check], lists->pdata[check] }, 1);
	}
	return gt_ci_save(ci, gt_output_program_name(), cases, report->gaps, error);
}

static enum gt_exit print_report(const struct gt_board_report *report, const struct gt_ci *ci,
				 bool json)
{
	g_autoptr(GPtrArray) findings = gt_board_report_findings(report, GT_CHECKS);
	g_autoptr(GError) error = NULL;
	enum gt_exit status = save_for_ci(ci, report, &error)
				      ? gt_report_exit(findings, report->gaps->len, ci->strict)
				      : gt_print_error(error);
	if (json)
		return gt_print_json(gt_view_board_report_json(report), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_board_report(&page, report);
	return gt_print_text(page.text->str, status);
}

static struct gt_preflight_options options_of(const struct arguments *given,
					      const struct gt_cli_runtime *choice)
{
	struct gt_preflight_options options = given->options;
	options.image = choice->image;
	options.against = choice->against;
	options.settings = choice->settings;
	options.limit_ns = choice->limit_ns;
	options.partition = (unsigned)given->partition;
	options.this_board = given->this_board;
	options.run = given->run || given->this_board || options.smoke_commands;
	options.imports = given->run;
	options.on_step = gt_status_line_show;
	options.on_file = gt_status_line_show_count;
	return options;
}

static enum gt_exit check(const struct gt_command *command, const struct arguments *given,
			  const struct gt_cli_runtime *choice, const struct gt_ci *ci, bool json)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_board) board =
		given->board ? gt_board_open(given->board, &error) : gt_board_detect(&error);
	if (g_error_matches(error, GT_ERROR, GT_ERROR_GONE))
		return gt_usage_error(command, "%s", error->message);
	g_autoptr(json_t) baseline =
		board && given->baseline ? gt_baseline_read(given->baseline, &error) : NULL;
	if (error || !gt_ci_can_save(ci, &error))
		return gt_print_error(error);

	struct gt_preflight_options options = options_of(given, choice);
	options.baseline = baseline;
	g_autoptr(gt_preflight) preflight = gt_preflight_run(board, &options, &error);
	gt_status_line_show("");
	return preflight ? print_report(preflight->report, ci, json) : gt_print_error(error);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	__attribute__((cleanup(arguments_clear))) struct arguments given = { 0 };
	g_auto(gt_cli_runtime) choice;
	gt_cli_runtime_init(&choice);
	g_autofree char *names = gt_board_names(),
			*boards = g_strconcat("A profile's file, or one of ", names, NULL);
	const GOptionEntry entries[] = {
		{ "board", 0, 0, G_OPTION_ARG_FILENAME, &given.board, boards, "BOARD" },
		{ "this-board", 0, 0, G_OPTION_ARG_NONE, &given.this_board,
		  "Check the system that this runs on", NULL },
		{ "partition", 0, 0, G_OPTION_ARG_INT, &given.partition,
		  "Which one, if a disk has several roots", "N" },
		{ "platform", 0, 0, G_OPTION_ARG_FILENAME, &given.options.platform,
		  "Which one, or which tag, if a container image has several", "PLATFORM" },
		{ "check", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.options.paths,
		  "Only this file or directory of the image", "PATH" },
		{ "plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.options.plugins,
		  "A plugin in the image that must load", "SO" },
		{ "model", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.options.models,
		  "A model on this machine that must run", "FILE" },
		{ "registry", 0, 0, G_OPTION_ARG_FILENAME, &given.options.registry,
		  "Check models against what `graphtop registry` saved", "FILE" },
		{ "run", 0, 0, G_OPTION_ARG_NONE, &given.run,
		  "Also start the runtime, the plugins and Python's extensions, under qemu-user",
		  NULL },
		{ "smoke", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.options.smoke_commands,
		  "Also run this under aligntrap; implies --run", "COMMAND" },
		{ "baseline", 0, 0, G_OPTION_ARG_FILENAME, &given.baseline,
		  "Fail only on what this JSON report does not have", "REPORT" },
		{ 0 },
	};
	g_auto(gt_ci) ci;
	gt_ci_init(&ci);
	g_auto(gt_cli) cli = { .tables = { entries, choice.naming, choice.timing, ci.options } };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	const char *problem = bad_usage(&given, cli.operands);
	if (problem)
		return gt_usage_error(command, "%s", problem);
	choice.image = g_strdup(*cli.operands);
	return gt_cli_runtime_check(&choice, command)
		       ? check(command, &given, &choice, &ci, cli.json)
		       : GT_EXIT_USAGE;
}

const struct gt_command gt_command_check_image = {
	NULL, "IMAGE",
	"Tell whether the programs, libraries, plugins and models of an image will run on a "
	"board.\n"
	"IMAGE is a directory, an archive, a file system, a disk or a container image.\n\n"
	"`boardcheck profile` describes the board that it runs on.\n\n" GT_EXIT_HELP,
	run
};
