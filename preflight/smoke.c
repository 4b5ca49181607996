/* The commands that --run and --smoke try in the image. */
#include "common/base/secrets.h"
#include "common/base/text.h"
#include "common/rootfs/emulator.h"
#include "preflight/steps.h"

/* @p command is @p line with its secrets masked, for reports. Returns false if it was not tried. */
static bool run_command(struct gt_preflight *preflight, const char *line, const char *command)
{
	struct gt_board_report *report = preflight->report;
	g_auto(GStrv) words = NULL;
	g_shell_parse_argv(line, NULL, &words, NULL);
	g_autofree char *program =
		gt_guest_find_program(report->root, *words, preflight->environment);
	if (!program) {
		gt_board_report_add(
			report, GT_CHECK_RUN, command, *words,
			gt_finding_printf("command-fails", GT_SEVERITY_ERROR,
					  g_strdup("Install it in the image, or correct its path."),
					  "There is no program %s.", *words));
		return true;
	}
	return gt_preflight_try(preflight, words, command, program);
}

void gt_preflight_run_smoke_commands(struct gt_preflight *preflight)
{
	// With nothing else to run, at least see that the C library starts on this processor.
	g_autofree char *shell =
		gt_guest_find_program(preflight->report->root, "sh", preflight->environment);
	char *fallback[] = { shell && !preflight->runtime && preflight->options->image ? "sh -c :"
										       : NULL,
			     NULL };
	g_autoptr(GPtrArray) ran = g_ptr_array_new_with_free_func(g_free);
	for (char **line = preflight->options->smoke_commands ? preflight->options->smoke_commands
							      : fallback;
	     *line; line++) {
		g_autofree char *command = gt_secrets_mask(*line);
		if (run_command(preflight, *line, command))
			g_ptr_array_add(ran, g_steal_pointer(&command));
	}
	if (preflight->options->imports)
		gt_preflight_import_extensions(preflight, ran);
	g_autofree char *list = gt_text_list(ran, 2);
	if (ran->len)
		gt_board_report_set_coverage(preflight->report, GT_CHECK_RUN, "%s", list);
	else if (!preflight->options->smoke_commands && !preflight->runtime && !shell)
		gt_gap_add(preflight->report->gaps, "whether anything runs",
			   "the image has no shell to try", "Name a command with --smoke.");
}
