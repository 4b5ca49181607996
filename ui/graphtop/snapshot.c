#include "inspector/model/writer.h"
#include "inspector/source/host.h"
#include "inspector/source/job.h"
#include "ui/graphtop/command.h"

enum scope {
	SOME_PROCESSES,
	WHOLE_HOST,
	WHOLE_HOST_EVEN_IF_EMPTY,
};

static enum gt_exit capture_and_save(const GArray *pids, const struct gt_capture_options *capture,
				     enum scope scope, const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	if (!gt_output_check(path, &error) || !gt_capture(snapshot, pids, capture, &error))
		return gt_print_error(error);
	if (scope != SOME_PROCESSES)
		gt_host_describe(gt_snapshot_add_host(snapshot));
	if (!snapshot->processes->len && scope != WHOLE_HOST_EVEN_IF_EMPTY) {
		gt_print_message("no process that this user can see has a known framework loaded");
		return GT_EXIT_CANNOT_INSPECT;
	}
	g_autofree char *text = gt_snapshot_write(snapshot);
	enum gt_exit status =
		gt_snapshot_is_incomplete(snapshot) ? GT_EXIT_INCOMPLETE : GT_EXIT_FINE;
	if (!gt_output_is_file(path))
		return gt_print_text(text, status);
	return gt_save(path, text, &error) ? status : gt_print_error(error);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	gboolean all = FALSE, job = FALSE, details = FALSE, allow_empty = FALSE;
	g_autofree char *path = NULL;
	const GOptionEntry options[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
		  "Save to FILE instead of printing", "FILE" },
		{ "all", 0, 0, G_OPTION_ARG_NONE, &all, "Every process that `list` shows", NULL },
		{ "allow-empty", 0, 0, G_OPTION_ARG_NONE, &allow_empty,
		  "With --all, a host that has none is no error", NULL },
		{ "details", 0, 0, G_OPTION_ARG_NONE, &details,
		  "Also idle graphs, all attributes and registered kernels", NULL },
		{ "job", 0, 0, G_OPTION_ARG_NONE, &job, "Also the processes that `why` would read",
		  NULL },
		{ 0 },
	};
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, GT_WITH_WATCH | GT_WITH_FILES, options, &arguments))
		return arguments.status;
	if (all == (arguments.operands[0] != NULL))
		return gt_usage_error(command, "give either --all or pids");
	if (allow_empty && !all)
		return gt_usage_error(command, "--allow-empty goes with --all");

	g_autoptr(GArray) pids =
		all ? gt_pids_with_runtime() : g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (char **word = arguments.operands; *word; word++) {
		int64_t pid;
		if (!gt_operand_parse_pid(*word, &pid))
			return gt_usage_error(command, "\"%s\" is not a pid", *word);
		gt_number_add(pids, pid);
	}
	struct gt_capture_options capture = { arguments.watch_ns,
					      details ? GT_DEPTH_DETAILS : GT_DEPTH_RUNTIME,
					      .socket_only = arguments.socket_only,
					      .follow = all || job, .skip_unreadable = all };
	enum scope scope = allow_empty ? WHOLE_HOST_EVEN_IF_EMPTY
			   : all       ? WHOLE_HOST
				       : SOME_PROCESSES;
	return capture_and_save(pids, &capture, scope, path);
}

const struct gt_command gt_command_snapshot = {
	"snapshot", "PID...", "Save what `why` and `stacks` need, to read later or elsewhere.", run
};
