#include "symbolcheck/causes/batch.h"
#include "symbolcheck/causes/confirm.h"
#include "ui/cli/runtime.h"
#include "ui/opcheck/commands.h"
#include "ui/opcheck/view.h"
#include "ui/report/ci.h"

/* A bad operand is reported, and the others are still checked. Returns whether all were read. */
static bool add_operands(struct gt_batch *batch, char **operands)
{
	bool all_read = true;
	for (; *operands; operands++) {
		g_autoptr(GError) error = NULL;
		if (gt_batch_add(batch, *operands, &error))
			continue;
		gt_print_message("%s", error->message);
		gt_gap_add(batch->gaps, *operands, error->message,
			   "Name a Linux library, a directory or a wheel, and its runtime.");
		all_read = false;
	}
	return all_read;
}

static bool save_for_ci(const struct gt_ci *ci, const struct gt_batch *batch, GError **error)
{
	g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(struct gt_case));
	gt_each(struct gt_plugin_result, result, batch->results)
		g_array_append_vals(cases, &(struct gt_case){ result->path, result->findings }, 1);
	return gt_ci_save(ci, gt_output_program_name(), cases, batch->gaps, error);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	gboolean load = FALSE;
	const GOptionEntry entries[] = {
		{ "load", 0, 0, G_OPTION_ARG_NONE, &load,
		  "Also load each plugin for real, in a child process", NULL },
		{ 0 },
	};
	g_auto(gt_cli_runtime) choice;
	gt_cli_runtime_init(&choice);
	g_auto(gt_ci) ci;
	gt_ci_init(&ci);
	g_auto(gt_cli) cli = { .tables = { choice.naming, choice.rooting, entries, choice.timing,
					   ci.options } };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	if (!*cli.operands)
		return gt_usage_error(command, "name a plugin, a directory or a wheel");
	if (!gt_cli_runtime_check(&choice, command))
		return GT_EXIT_USAGE;

	g_autoptr(GError) error = NULL;
	g_autoptr(gt_rootfs) root =
		gt_ci_can_save(&ci, &error) ? gt_rootfs_open(choice.image, &error) : NULL;
	if (!root)
		return gt_print_error(error);
	g_autoptr(gt_batch) batch = gt_batch_new(root, choice.against, choice.settings);
	bool all_read = add_operands(batch, cli.operands);
	if (!batch->results->len)
		return GT_EXIT_CANNOT_INSPECT;
	if (load)
		gt_batch_confirm(batch, choice.limit_ns);

	g_autoptr(GPtrArray) findings = gt_batch_findings(batch);
	enum gt_exit status = gt_report_exit(findings, batch->gaps->len, ci.strict);
	if (!all_read && status != GT_EXIT_PROBLEM)
		status = GT_EXIT_CANNOT_INSPECT;
	if (!save_for_ci(&ci, batch, &error))
		status = gt_print_error(error);
	if (cli.json)
		return gt_print_json(gt_view_batch_json(batch, findings), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_batch(&page, batch, findings);
	return gt_print_text(page.text->str, status);
}

const struct gt_command gt_command_check = {
	NULL, "PLUGIN...",
	"Tell whether each plugin (a library, or those in a directory or wheel) will load into a\n"
	"runtime, and if not, the cause and the fix. Nothing is run without --load.\n\n"
	"`opcheck imports` does the same for the installed packages of a Python, and\n"
	"`opcheck explain FILE` for a pasted error.\n\n" GT_EXIT_HELP,
	run
};
