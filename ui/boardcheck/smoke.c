/* Running commands of the image under aligntrap. */
#include <signal.h>
#include <sys/wait.h>

#include "alignment/run/run.h"
#include "common/base/child.h"
#include "common/base/secrets.h"
#include "common/base/text.h"
#include "ui/boardcheck/job.h"
#include "ui/cli/status_line.h"

enum {
	LINES_QUOTED = 2
};

struct gt_survey *gt_job_survey(struct gt_job *job, char **words, char **environment,
				GError **error)
{
	const struct gt_trap_options options = { .limit_ns = job->choice.limit_ns,
						 .captures_output = true };
	struct gt_rootfs *root = job->preflight->root;
	g_autofree char *program = gt_guest_find_program(root, *words, environment);
	g_autoptr(gt_dso) object =
		gt_system_open(job->batch->system, root, program ? program : *words, false, error);
	if (!object)
		return NULL;
	const struct gt_guest guest = { root, gt_board_cpu(job->preflight->board, &object->machine),
					gt_job_page_size(job), NULL };
	if (!guest.cpu) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is for %s", program,
			gt_machine_name(&object->machine));
		return NULL;
	}
	return gt_survey_guest(&guest, (const char *const *)words, environment, &options, error);
}

static struct gt_finding *explain_end(const struct gt_job *job, const char *command,
				      const struct gt_survey *survey)
{
	int status = survey->wait_status;
	if (survey->illegal)
		return gt_job_explain_illegal(job, survey->illegal);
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

/* Reports call the command line by @p command, which has no secrets. */
static bool run_smoke(struct gt_job *job, const char *line, const char *command)
{
	struct gt_board_report *preflight = job->preflight;
	g_auto(GStrv) words = NULL;
	g_shell_parse_argv(line, NULL, &words, NULL);
	g_autofree char *program = gt_guest_find_program(preflight->root, *words, job->environment);
	if (!program) {
		gt_board_report_add(
			preflight, GT_CHECK_RUN, command, *words,
			gt_finding_printf("command-fails", GT_SEVERITY_ERROR,
					  g_strdup("Install it in the image, or correct its path."),
					  "There is no program %s.", *words));
		return true;
	}
	gt_status_line_show(command);
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_survey) survey = gt_job_survey(job, words, job->environment, &error);
	if (!survey) {
		g_autofree char *what = g_strdup_printf("whether `%s` runs", command);
		gt_gap_add(preflight->gaps, what, error->message,
			   "Install qemu-user-static, and name a program that the board can run.");
		return false;
	}
	gt_board_report_add(preflight, GT_CHECK_RUN, command, program,
			    explain_end(job, command, survey));
	gt_each(struct gt_site, site, survey->sites) {
		const struct gt_place *place = gt_site_place(site);
		const char *module = place && place->module ? place->module : program;
		gt_board_report_add(preflight, GT_CHECK_ALIGNMENT,
				    place && place->function ? place->function : module, module,
				    g_ptr_array_steal_index(survey->findings, 0));
	}
	gt_each(struct gt_gap, gap, survey->gaps)
		if (!survey->wait_status && job->smokes)
			gt_gap_add(preflight->gaps, gap->what, gap->why, gap->remedy);
	if (job->smokes)
		gt_board_report_set_coverage(preflight, GT_CHECK_ALIGNMENT,
					     "in the smoke commands");
	return true;
}

void gt_job_run_smokes(struct gt_job *job)
{
	// With nothing else to run, at least see that the C library starts on this processor.
	g_autofree char *shell =
		gt_guest_find_program(job->preflight->root, "sh", job->environment);
	char *least[] = { shell && !job->runtime && job->choice.image ? "sh -c :" : NULL, NULL };
	g_autoptr(GPtrArray) ran = g_ptr_array_new_with_free_func(g_free);
	for (char **line = job->smokes ? job->smokes : least; *line; line++) {
		g_autofree char *command = gt_secrets_mask(*line);
		if (run_smoke(job, *line, command))
			g_ptr_array_add(ran, g_steal_pointer(&command));
	}
	g_autofree char *list = gt_text_list(ran, 2);
	if (ran->len)
		gt_board_report_set_coverage(job->preflight, GT_CHECK_RUN, "%s", list);
	else if (!job->smokes && !job->runtime && !shell)
		gt_gap_add(job->preflight->gaps, "whether anything runs",
			   "the image has no shell to try", "Name a command with --smoke.");
}
