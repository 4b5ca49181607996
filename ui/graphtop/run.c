#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/base/preload.h"
#include "common/base/text.h"
#include "common/freestanding/slots/layout.h"
#include "inspector/supervise/watchdog.h"
#include "ui/graphtop/command.h"
#include "ui/graphtop/view/run.h"

enum {
	LONGEST_TIMEOUT_S = 366 * 24 * 3600
};

/* The exit statuses of timeout(1) and of the shell. */
enum {
	EXIT_TIMED_OUT = 124,
	EXIT_RUN_FAILED = 125,
	EXIT_NOT_EXECUTABLE = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNALLED = 128,
};

struct watchdog {
	int64_t timeout_ns;
	const char *report;
	bool as_json;
};

/* Returns only on failure, with a message printed and the status to exit with. */
static int exec_command(char **command, char **environment)
{
	execvpe(command[0], command, environment);
	int failure = errno;
	gt_print_message("cannot run %s: %s", command[0], g_strerror(failure));
	return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

/* Returns the command's exit status. If a signal killed the command, we die of the same signal. */
static int pass_status_on(int wait_status)
{
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	int number = WTERMSIG(wait_status);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	prctl(PR_SET_DUMPABLE, 0); // Our core would overwrite the command's.
	(void)signal(number, SIG_DFL);
	(void)raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	return EXIT_SIGNALLED + number;
}

static void write_report(const struct watchdog *watchdog, const struct gt_supervisor *supervisor,
			 struct gt_snapshot *snapshot)
{
	struct gt_run_outcome outcome = gt_run_outcome_of(supervisor, watchdog->timeout_ns);
	g_autoptr(gt_diagnosis) diagnosis =
		gt_run_outcome_diagnose(&outcome, supervisor->supervised, snapshot);
	g_auto(gt_page) page;
	gt_output_report_init(&page, watchdog->report);
	if (watchdog->as_json)
		gt_report_put_json(&page, gt_view_run_json(diagnosis, &outcome));
	else
		gt_view_run(&page, diagnosis, &outcome);
	if (gt_output_report_write(&page, watchdog->report) &&
	    gt_output_is_file(watchdog->report) &&
	    (outcome.timeout_ns || diagnosis->verdict == GT_VERDICT_ERROR))
		gt_print_message("%s The report is in %s.", diagnosis->summary, watchdog->report);
}

static int supervise(const struct watchdog *watchdog, char **command, char ***environment)
{
	g_autoptr(GError) error = NULL;
	struct gt_supervisor supervisor;
	g_autoptr(gt_supervised) supervised = gt_supervised_new(&error);
	if (supervised)
		*environment = g_environ_setenv(*environment, GT_WATCHDOG_VARIABLE,
						supervised->address, TRUE);
	if (!supervised || !gt_output_check(watchdog->report, &error) ||
	    !gt_supervisor_start(&supervisor, supervised, exec_command, command, *environment,
				 &error)) {
		gt_print_error(error);
		return EXIT_RUN_FAILED;
	}
	g_autoptr(gt_snapshot) snapshot = gt_watchdog_wait(&supervisor, watchdog->timeout_ns);
	snapshot = snapshot ? snapshot : gt_snapshot_new();
	if (!supervisor.has_exited || watchdog->report)
		write_report(watchdog, &supervisor, snapshot);
	g_clear_pointer(&supervised, gt_supervised_free);
	if (supervisor.has_exited)
		return pass_status_on(supervisor.wait_status);
	gt_supervisor_end_job(&supervisor);
	return EXIT_TIMED_OUT;
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_autofree char *timeout = NULL, *path = NULL;
	const GOptionEntry options[] = {
		{ "timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
		  "Diagnose and end the job once no step has finished for this long", "SECONDS" },
		{ "report", 0, 0, G_OPTION_ARG_FILENAME, &path,
		  "Write the diagnosis to FILE, however the job ends", "FILE" },
		{ 0 },
	};
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, GT_WRAPS_A_COMMAND, options, &arguments))
		return arguments.status;
	struct watchdog watchdog = { 0, path, arguments.json || GT_MATCHES(path, "*.json") };
	if (!arguments.operands[0])
		return gt_usage_error(command, "name a command to run");
	if (!gt_cli_seconds(command, "--timeout", timeout, LONGEST_TIMEOUT_S, &watchdog.timeout_ns))
		return GT_EXIT_USAGE;

	g_autoptr(GError) error = NULL;
	g_auto(GStrv) environment = g_get_environ();
	if (!gt_preload_add(&environment, NULL, "graphtop-probe", &error)) {
		gt_print_error(error);
		return (enum gt_exit)EXIT_RUN_FAILED;
	}
	return (enum gt_exit)(watchdog.timeout_ns || path
				      ? supervise(&watchdog, arguments.operands, &environment)
				      : exec_command(arguments.operands, environment));
}

const struct gt_command gt_command_run = {
	"run", "[--] COMMAND...",
	"Run a job with its framework instrumented, and optionally a watchdog.", run
};
