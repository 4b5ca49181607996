#include "ui/graphtop/view/why.h"

#include "inspector/analyze/at_rest.h"
#include "inspector/frameworks/detect.h"
#include "inspector/source/own_jobs.h"
#include "ui/graphtop/command.h"
#include "ui/graphtop/view/dot.h"
#include "ui/graphtop/view/trace.h"

static enum gt_exit print_trace(const struct gt_snapshot *snapshot, enum gt_exit status)
{
	json_t *trace = gt_view_trace(snapshot);
	if (trace)
		return gt_print_json(trace, status);
	gt_print_message("no process has a history to trace; start the job with `graphtop run`");
	return GT_EXIT_CANNOT_INSPECT;
}

static enum gt_exit print_diagnosis(const struct gt_snapshot *snapshot,
				    const struct gt_arguments *arguments, enum gt_why_form form)
{
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, arguments->patience_ns);
	enum gt_exit status = gt_report_exit(
		diagnosis->findings, diagnosis->verdict == GT_VERDICT_UNKNOWN, arguments->strict);
	if (form == GT_WHY_TRACE)
		return print_trace(snapshot, status);
	if (form == GT_WHY_DOT) {
		g_autofree char *dot = gt_view_dot(diagnosis);
		return gt_print_text(dot, status);
	}
	if (arguments->json)
		return gt_print_json(gt_view_why_json(diagnosis), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_why(&page, diagnosis);
	return gt_print_text(page.text->str, status);
}

static enum gt_exit print_choice(const GArray *pids, bool as_json)
{
	if (!pids->len) {
		g_autofree char *names = gt_frameworks_list_names();
		gt_print_message("this user runs no job of %s here, nor any other Python program; "
				 "name a pid or a snapshot",
				 names);
		return GT_EXIT_CANNOT_INSPECT;
	}
	gt_print_message("this user runs %u jobs here; name one by its pid", pids->len);
	gt_print_list(pids, as_json);
	return GT_EXIT_USAGE;
}

static bool proves_hang(const struct gt_snapshot *first, int64_t look_ns, const void *data)
{
	const struct gt_arguments *arguments = data;
	return !arguments->has_watch &&
	       gt_snapshot_proves_hang(first, look_ns, arguments->patience_ns);
}

enum gt_exit gt_print_why(const struct gt_arguments *arguments, enum gt_why_form form)
{
	g_autoptr(GError) error = NULL;
	struct gt_capture_options capture = { .watch_ns = arguments->watch_ns,
					      .depth = form == GT_WHY_TRACE ? GT_DEPTH_DETAILS
									    : GT_DEPTH_RUNTIME,
					      .socket_only = arguments->socket_only,
					      .follow = true,
					      .suffices = proves_hang,
					      .suffices_data = arguments };
	g_autoptr(gt_snapshot) snapshot = NULL;
	if (*arguments->operands) {
		snapshot = gt_operands_load(arguments->operands, &capture, &error);
	} else {
		g_autoptr(GArray) jobs = gt_own_jobs(arguments->socket_only);
		if (jobs->len != 1)
			return print_choice(jobs, arguments->json);
		snapshot = gt_snapshot_new();
		gt_capture(snapshot, jobs, &capture, &error);
	}
	return error ? gt_print_error(error) : print_diagnosis(snapshot, arguments, form);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	gboolean dot = FALSE, trace = FALSE;
	const GOptionEntry options[] = {
		{ "dot", 0, 0, G_OPTION_ARG_NONE, &dot, "Print the wait graph for Graphviz", NULL },
		{ "trace", 0, 0, G_OPTION_ARG_NONE, &trace,
		  "Print the history as a Chrome trace, for Perfetto", NULL },
		{ 0 },
	};
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words,
			      GT_WITH_WATCH | GT_WITH_FILES | GT_WITH_STRICT | GT_WITH_PATIENCE,
			      options, &arguments))
		return arguments.status;
	if (dot && (trace || arguments.json))
		return gt_usage_error(command, "--dot goes with neither --trace nor --json");
	return gt_print_why(&arguments, dot ? GT_WHY_DOT : trace ? GT_WHY_TRACE : GT_WHY_REPORT);
}

const struct gt_command gt_command_why = {
	"why", "[TARGET...]", "Say whether a job is hung, on which node, and whose fault it is.",
	run
};
