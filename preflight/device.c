/* What only the board itself can tell: how it treats unaligned accesses, and who may trace. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "alignment/selftest.h"
#include "common/base/text.h"
#include "common/process/denial.h"
#include "preflight/steps.h"

static void check_alignment(struct gt_board_report *report)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) probes = gt_selftest_run(&error);
	if (!probes) {
		gt_gap_add(report->gaps, "what unaligned accesses do here", error->message,
			   "Run `aligntrap selftest`.");
		return;
	}
	g_autoptr(GPtrArray) fatal = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < probes->len; i++) {
		const struct gt_selftest_case *probe =
			&g_array_index(probes, struct gt_selftest_case, i);
		if (probe->result == GT_SELFTEST_TRAPS)
			gt_text_add_once(fatal, probe->kind);
		if (probe->result == GT_SELFTEST_WRONG)
			gt_board_report_add(
				report, GT_CHECK_ALIGNMENT, "", "/proc/cpu/alignment",
				gt_finding_printf(
					"unaligned-access-wrong", GT_SEVERITY_WARNING,
					g_strdup("Run `echo 2 > /proc/cpu/alignment` at boot."),
					"An unaligned %s reads the wrong bytes here, without any "
					"signal.",
					probe->instruction));
	}
	g_autofree char *list = gt_text_list(fatal, fatal->len);
	gt_board_report_set_coverage(report, GT_CHECK_ALIGNMENT, "self-test: %s%s",
				     fatal->len ? "these trap: " : "nothing traps",
				     fatal->len ? list : "");
}

/* Yama lets a parent trace what others may not, so one child tries to attach to its sibling. */
static void check_attach(struct gt_board_report *report)
{
	pid_t target = fork();
	if (target == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(pause());
	}
	pid_t tracer = target > 0 ? fork() : -1;
	if (tracer == 0)
		_exit(ptrace(PTRACE_SEIZE, target, NULL, NULL) != 0);
	int status = -1;
	if (tracer > 0 && waitpid(tracer, &status, 0) == tracer)
		gt_board_report_set_coverage(report, GT_CHECK_ATTACH,
					     "graphtop, to a process of this user");
	else
		gt_gap_add(report->gaps, "whether graphtop can attach",
			   "no process could be started", "Try again.");
	if (status > 0) {
		struct gt_denial access;
		gt_denial_read(target, &access);
		g_autoptr(GError) error = NULL;
		gt_denial_explain(&access, &error);
		struct gt_finding *finding = gt_finding_printf(
			"attach-denied", GT_SEVERITY_WARNING,
			g_strdup("Allow tracing, or start jobs with `graphtop run`, "
				 "which needs none."),
			"graphtop could not attach to a hung job here.");
		gt_finding_add_evidence(finding, "%s", error->message);
		gt_board_report_add(report, GT_CHECK_ATTACH, "",
				    "/proc/sys/kernel/yama/ptrace_scope", finding);
	}
	if (target > 0 && kill(target, SIGKILL) == 0)
		waitpid(target, NULL, 0);
}

void gt_preflight_check_device(struct gt_preflight *preflight)
{
	check_alignment(preflight->report);
	check_attach(preflight->report);
}
