#include "ui/graphtop/view/run.h"
#include "common/base/preload.h"
#include "common/base/text.h"
#include "common/freestanding/slots/layout.h"
#include "ui/graphtop/command.h"
#include "ui/graphtop/watchdog.h"

enum {
	LONGEST_TIMEOUT_S = 366 * 24 * 3600
};

struct watchdog {
	int64_t timeout_ns;
	const char *report;
	bool as_json;
};

static void write_report(const struct watchdog *watchdog, const struct gt_snapshot *snapshot,
			 const struct gt_run_end *end)
{
	g_autoptr(gt_diagnosis) diagnosis =
		gt_diagnose(snapshot, end->timeout_ns ? end->timeout_ns : GT_DEFAULT_PATIENCE_NS);
	gt_run_conclude(diagnosis, end);
	g_auto(gt_page) page;
	gt_output_report_init(&page, watchdog->report);
	if (watchdog->as_json)
		gt_report_put_json(&page, gt_view_run_json(diagnosis, end));
	else
		gt_view_run(&page, diagnosis, end);
	if (gt_output_report_write(&page, watchdog->report) &&
	    gt_output_is_file(watchdog->report) &&
	    (end->timeout_ns || diagnosis->verdict == GT_VERDICT_ERROR))
		gt_print_message("%s The report is in %s.", diagnosis->summary, watchdog->report);
}

static void report(const struct watchdog *watchdog, const struct gt_supervisor *supervisor,
		   struct gt_snapshot *snapshot)
{
	struct gt_run_end end = { .wait_status = supervisor->wait_status,
				  .timeout_ns = supervisor->has_exited ? 0 : watchdog->timeout_ns,
				  .was_instrumented = supervisor->wards->admitted > 0 };
	gt_supervised_add_remains(supervisor->wards, snapshot,
				  supervisor->has_exited && supervisor->wait_status);
	write_report(watchdog, snapshot, &end);
}

static int supervise(const struct watchdog *watchdog, char **command, char ***environment)
{
	g_autoptr(GError) error = NULL;
	struct gt_supervisor supervisor;
	g_autoptr(gt_supervised) wards = gt_supervised_new(&error);
	if (wards)
		*environment =
			g_environ_setenv(*environment, GT_WATCHDOG_VARIABLE, wards->address, TRUE);
	if (!wards || !gt_output_check(watchdog->report, &error) ||
	    !gt_supervisor_start(&supervisor, wards, command, *environment, &error)) {
		gt_print_error(error);
		return GT_EXIT_RUN_FAILED;
	}
	g_autoptr(gt_snapshot) snapshot = gt_watchdog_wait(&supervisor, watchdog->timeout_ns);
	snapshot = snapshot ? snapshot : gt_snapshot_new();
	if (!supervisor.has_exited || watchdog->report)
		report(watchdog, &supervisor, snapshot);
	g_clear_pointer(&wards, gt_supervised_free);
	if (supervisor.has_exited)
		return gt_supervisor_pass_status(&supervisor);
	gt_supervisor_end_job(&supervisor);
	return GT_EXIT_TIMED_OUT;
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
		return (enum gt_exit)GT_EXIT_RUN_FAILED;
	}
	return (enum gt_exit)(watchdog.timeout_ns || path
				      ? supervise(&watchdog, arguments.operands, &environment)
				      : gt_become(arguments.operands, environment));
}

const struct gt_command gt_command_run = {
	"run", "[--] COMMAND...",
	"Run a job with TensorFlow instrumented, and optionally a watchdog.", run
};
