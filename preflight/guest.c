/* Running a program of the image on an emulation of the board's processor. */
#include "alignment/run/run.h"
#include "common/base/text.h"
#include "common/rootfs/emulator.h"
#include "preflight/steps.h"

unsigned gt_preflight_page_size(const struct gt_preflight *preflight,
				const struct gt_machine *machine)
{
	struct gt_board_report *report = preflight->report;
	if (report->page_size <= 4096 || !report->root->image)
		return 0;
	if (gt_guest_can_set_page_size(machine))
		return (unsigned)report->page_size;
	g_autofree char *pages = gt_board_report_pages(report),
			*what = g_strconcat("how programs run with ", pages, NULL);
	gt_gap_add(report->gaps, what, "since version 9.0, QEMU has only this machine's page size",
		   "Put an older qemu-user on PATH, or use --this-board.");
	return 0;
}

/* A QEMU that refuses the processor has not started the program, which is then not to blame. */
static bool check_emulator(const struct gt_survey *survey, const char *cpu, GError **error)
{
	g_autofree char *complaint =
		survey->wait_status && survey->output
			? gt_text_capture(survey->output, "\\Aqemu-[\\w-]+: (.*(?:CPU|-cpu\\.).*)")
			: NULL;
	return !complaint || gt_fail(error, GT_ERROR_FORMAT,
				     "QEMU refuses the profile's processor %s: %s", cpu, complaint);
}

struct gt_survey *gt_preflight_run_in_image(struct gt_preflight *preflight, char **words,
					    char **environment, GError **error)
{
	const struct gt_trap_options options = { .limit_ns = preflight->options->limit_ns,
						 .captures_output = true };
	struct gt_rootfs *root = preflight->report->root;
	g_autofree char *program = gt_guest_find_program(root, *words, environment);
	g_autoptr(gt_dso) object = gt_system_open(preflight->batch->system, root,
						  program ? program : *words, false, error);
	if (!object)
		return NULL;
	const struct gt_guest guest = { root,
					gt_board_cpu(preflight->report->board, &object->machine),
					gt_preflight_page_size(preflight, &object->machine), NULL };
	if (!guest.cpu) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is for %s", program,
			gt_machine_name(&object->machine));
		return NULL;
	}
	g_autoptr(gt_survey) survey =
		gt_survey_guest(&guest, (const char *const *)words, environment, &options, error);
	return survey && check_emulator(survey, guest.cpu, error) ? g_steal_pointer(&survey) : NULL;
}
