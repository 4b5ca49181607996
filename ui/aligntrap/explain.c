#include "alignment/log/explain.h"

#include "ui/aligntrap/commands.h"

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_autofree char *maps = NULL, *image = NULL;
	g_auto(GStrv) binaries = NULL;
	gboolean strict = FALSE;
	const GOptionEntry entries[] = {
		{ "binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &binaries,
		  "A program or library in which to look for the instruction", "FILE" },
		{ "maps", 0, 0, G_OPTION_ARG_FILENAME, &maps,
		  "A copy of /proc/PID/maps from the same run", "FILE" },
		{ "root", 0, 0, G_OPTION_ARG_FILENAME, &image,
		  "Where the files are that the maps or the log name", "IMAGE" },
		GT_OPTION_STRICT(&strict),
		{ 0 },
	};
	g_auto(gt_cli) cli = { .tables = { entries } };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	if (g_strv_length(cli.operands) != 1)
		return gt_usage_error(command, "name one log, or - for standard input");

	g_autoptr(GError) error = NULL;
	g_autoptr(gt_rootfs) root = image ? gt_rootfs_open(image, &error) : NULL;
	struct gt_log_files files = { maps, binaries, root };
	g_autoptr(gt_survey) survey = error ? NULL : gt_survey_log(cli.operands[0], &files, &error);
	if (!survey)
		return gt_print_error(error);
	enum gt_exit status = gt_report_exit(survey->findings, survey->gaps->len, strict);
	if (cli.json)
		return gt_print_json(gt_view_survey_json(survey), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_survey(&page, survey);
	return gt_print_text(page.text->str, status);
}

const struct gt_command gt_command_explain = {
	"explain", "(FILE | -)",
	"Decode the alignment traps in a dmesg, syslog, journal, Android log or gdb session.", run
};
