/* Running one command of the image under aligntrap, and explaining how it ended. */
#include <signal.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "preflight/steps.h"
#include "symbolcheck/board/rules.h"

enum {
	LINES_QUOTED = 2
};

struct gt_finding *gt_preflight_explain_page_size(const struct gt_preflight *preflight,
						  const char *name, const char *output)
{
	if (!output || !strstr(output, GT_JEMALLOC_COMPLAINT))
		return NULL;
	struct gt_finding *finding =
		gt_board_explain_allocator(preflight->report, name, GT_SEVERITY_ERROR);
	gt_finding_add_evidence(finding, "It said: %s", GT_JEMALLOC_COMPLAINT);
	return finding;
}

static struct gt_finding *explain_end(const struct gt_preflight *preflight, const char *command,
				      const struct gt_survey *survey)
{
	int status = survey->wait_status;
	if (survey->illegal)
		return gt_preflight_explain_illegal(preflight, survey->illegal);
	g_autofree char *quoted = g_strdup_printf("`%s`", command);
	struct gt_finding *small =
		gt_preflight_explain_page_size(preflight, quoted, survey->output);
	if (small)
		return small;
	if (!status && !survey->timed_out)
		return NULL;
	g_autofree char *end =
		survey->timed_out ? g_strdup("ran out of time") : gt_child_describe_status(status);
	bool is_illegal = WIFSIGNALED(status) && WTERMSIG(status) == SIGILL;
	struct gt_finding *finding = gt_finding_printf(
		is_illegal ? "cpu-too-old" : "command-fails", GT_SEVERITY_ERROR,
		g_strdup(is_illegal
				 ? "Use an image and a toolchain that are made for this processor."
				 : "Fix the other errors first, or else act on its message."),
		"`%s` %s%s.", command, end,
		is_illegal ? ", in the C library's start or in a static program" : "");
	g_autofree char *lines =
		gt_child_last_lines(survey->output ? survey->output : "", LINES_QUOTED);
	if (*lines)
		gt_finding_add_evidence(finding, "It said: %s", lines);
	return finding;
}

bool gt_preflight_try(struct gt_preflight *preflight, char **words, const char *command,
		      const char *path)
{
	struct gt_board_report *report = preflight->report;
	preflight->options->on_step(command);
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_survey) survey =
		gt_preflight_run_in_image(preflight, words, preflight->environment, &error);
	if (!survey) {
		g_autofree char *what = g_strdup_printf("whether `%s` runs", command);
		gt_gap_add(report->gaps, what, error->message,
			   "Install qemu-user-static, and name a processor that it knows and a "
			   "program that the board can run.");
		return false;
	}
	gt_board_report_add(report, GT_CHECK_RUN, command, path,
			    explain_end(preflight, command, survey));
	gt_each(struct gt_site, site, survey->sites) {
		const struct gt_place *place = gt_site_place(site);
		const char *module = place && place->module ? place->module : path;
		gt_board_report_add(report, GT_CHECK_ALIGNMENT,
				    place && place->function ? place->function : module, module,
				    g_ptr_array_steal_index(survey->findings, 0));
	}
	gt_each(struct gt_gap, gap, survey->gaps)
		if (!survey->wait_status && preflight->options->smoke_commands)
			gt_gap_add(report->gaps, gap->what, gap->why, gap->remedy);
	if (preflight->options->smoke_commands)
		gt_board_report_set_coverage(report, GT_CHECK_ALIGNMENT, "in the smoke commands");
	return true;
}
