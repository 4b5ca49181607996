#include "alignment/kernel_mode.h"
#include "alignment/run/run.h"
#include "common/base/text.h"
#include "common/process/arch.h"
#include "ui/aligntrap/commands.h"

enum {
	LONGEST_TIMEOUT_S = 366 * 24 * 3600
};

struct request {
	char *pid, *output, *root, *cpu, *timeout, *max_hits;
	char **variables;
	gboolean first, override_handler, trap_all, preload, strict;
};

static void request_clear(struct request *request)
{
	char *owned[] = { request->pid, request->output,  request->root,
			  request->cpu, request->timeout, request->max_hits };
	for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
		g_free(owned[i]);
	g_strfreev(request->variables);
}
typedef struct request request;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request, request_clear)

/* What is wrong with it, or NULL. */
static const char *check(const struct request *asked, char **words, int *pid,
			 struct gt_trap_options *options)
{
	gint64 number = 0, hits = 0;
	if (!asked->pid == !*words)
		return *words ? "give a command or -p, not both"
			      : "name a command to run, or give -p PID";
	if (asked->pid && !g_ascii_string_to_signed(asked->pid, 10, 1, INT32_MAX, &number, NULL))
		return "-p takes a process id";
	if (asked->pid && (asked->root || asked->cpu || asked->preload || asked->variables))
		return "--root, --cpu, --env and --preload are for a command, not for -p";
	if (asked->max_hits &&
	    !g_ascii_string_to_signed(asked->max_hits, 10, 0, INT32_MAX, &hits, NULL))
		return "--max-hits takes a count, or 0 for no limit";
	*pid = (int)number;
	*options = (struct gt_trap_options){
		.first = asked->first,
		.override_handler = asked->override_handler,
		.trap_all = asked->trap_all,
		.preload = asked->preload,
		.max_hits = asked->max_hits && !hits ? GT_NEVER_REWRITE : hits,
	};
	return NULL;
}

static struct gt_survey *survey_command(const struct request *asked, const char *const *words,
					const struct gt_trap_options *options, GError **error)
{
	g_autoptr(gt_rootfs) root = gt_rootfs_open(asked->root, error);
	if (!root)
		return NULL;
	g_auto(GStrv) environment = gt_guest_environment_with(root, asked->variables);
	if (!asked->root && !asked->cpu)
		return gt_survey_command(words, environment, options, error);
	return gt_survey_guest(&(struct gt_guest){ .root = root, .cpu = asked->cpu }, words,
			       environment, options, error);
}

static enum gt_exit report(const struct request *asked, const struct gt_survey *survey,
			   bool as_json)
{
	// Standard output is ours only if there is no command.
	const char *path = asked->pid && !asked->output ? "-" : asked->output;
	g_auto(gt_page) page;
	gt_output_report_init(&page, path);
	if (as_json)
		gt_report_put_json(&page, gt_view_survey_json(survey));
	else
		gt_view_survey(&page, survey);
	return gt_output_report_write(&page, path)
		       ? gt_report_exit(survey->findings, survey->gaps->len, asked->strict)
		       : GT_EXIT_CANNOT_INSPECT;
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(request) asked = { 0 };
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, &asked.pid,
		  "Watch a running process, until it ends or Ctrl-C", "PID" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &asked.output,
		  "Write the report to FILE, not to standard error", "FILE" },
		{ "root", 0, 0, G_OPTION_ARG_FILENAME, &asked.root,
		  "Run an ARM program under qemu-user, with the files of IMAGE", "IMAGE" },
		{ "cpu", 0, 0, G_OPTION_ARG_FILENAME, &asked.cpu,
		  "Emulate this processor, such as cortex-a15", "MODEL" },
		{ "env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &asked.variables,
		  "Set a variable for the command", "NAME=VALUE" },
		{ "first", 0, 0, G_OPTION_ARG_NONE, &asked.first, "Stop at the first site", NULL },
		{ "trap-all", 0, 0, G_OPTION_ARG_NONE, &asked.trap_all,
		  "Also list what the kernel would fix; affects all programs meanwhile", NULL },
		{ "override-handler", 0, 0, G_OPTION_ARG_NONE, &asked.override_handler,
		  "Emulate even if the program has a SIGBUS handler", NULL },
		{ "max-hits", 0, 0, G_OPTION_ARG_FILENAME, &asked.max_hits,
		  "Make a site stop trapping after N hits; 0 for never", "N" },
		{ "preload", 0, 0, G_OPTION_ARG_NONE, &asked.preload,
		  "Use the preloaded handler even where ptrace works", NULL },
		{ "timeout", 0, 0, G_OPTION_ARG_FILENAME, &asked.timeout,
		  "Kill the command, or let the process go, after this long", "SECONDS" },
		GT_OPTION_STRICT(&asked.strict),
		{ 0 },
	};
	g_auto(gt_cli) cli = { .tables = { entries }, .wraps_a_command = true };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	int pid;
	struct gt_trap_options options;
	const char *complaint = check(&asked, cli.operands, &pid, &options);
	if (complaint)
		return gt_usage_error(command, "%s", complaint);
	if (!gt_cli_settings(command, asked.variables) ||
	    !gt_cli_seconds(command, "--timeout", asked.timeout, LONGEST_TIMEOUT_S,
			    &options.limit_ns))
		return GT_EXIT_USAGE;

	g_autoptr(GError) error = NULL;
	if (!gt_output_check(asked.output, &error))
		return gt_print_error(error);
	if (pid && gt_arch_is_arm() && isatty(STDERR_FILENO))
		gt_print_message("watching process %d; press Ctrl-C for the report", pid);
	g_autoptr(gt_survey) survey =
		pid ? gt_survey_process(pid, &options, &error)
		    : survey_command(&asked, (const char *const *)cli.operands, &options, &error);
	return survey ? report(&asked, survey, cli.json || GT_MATCHES(asked.output, "*.json"))
		      : gt_print_error(error);
}

const struct gt_command gt_command_watch = {
	NULL, "[--] COMMAND...",
	"List every unaligned access of an ARM program in one run, and carry it past them.\n\n"
	"  aligntrap -- COMMAND...\n"
	"  aligntrap -p PID\n"
	"  aligntrap explain FILE     decode a kernel log, on any host\n"
	"  aligntrap selftest         show what this machine traps, fixes or lets "
	"pass\n\n" GT_EXIT_HELP,
	run
};
