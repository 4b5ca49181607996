#include "symbolcheck/imports/imports.h"

#include "ui/cli/runtime.h"
#include "ui/opcheck/commands.h"
#include "ui/opcheck/view.h"
#include "ui/report/ci.h"

static bool save_for_ci(const struct gt_ci *ci, const struct gt_imports_report *report,
			GError **error)
{
	g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(struct gt_case));
	gt_each(struct gt_import_result, result, report->results)
		g_array_append_vals(cases, &(struct gt_case){ result->name, result->findings }, 1);
	return gt_ci_save(ci, gt_output_program_name(), cases, report->batch->gaps, error);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	gboolean load = FALSE;
	const GOptionEntry entries[] = {
		{ "load", 0, 0, G_OPTION_ARG_NONE, &load,
		  "Also import each module for real, in a child process", NULL },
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
	for (char **name = cli.operands; *name; name++)
		if (!gt_module_name_is_valid(*name))
			return gt_usage_error(command,
					      "%s is not the name of a module; give what follows "
					      "`import`, and an environment with --against",
					      *name);
	if (!gt_cli_runtime_check(&choice, command))
		return GT_EXIT_USAGE;

	g_autoptr(GError) error = NULL;
	g_autoptr(gt_rootfs) root =
		gt_ci_can_save(&ci, &error) ? gt_rootfs_open(choice.image, &error) : NULL;
	if (!root)
		return gt_print_error(error);
	g_autoptr(gt_batch) batch = gt_batch_new(root, choice.against, choice.settings);
	g_autoptr(gt_imports_report) report = gt_imports_report_new(batch, choice.against, &error);
	if (!report || !gt_imports_report_check(report, cli.operands, &error))
		return gt_print_error(error);
	if (load)
		gt_imports_report_confirm(report, choice.limit_ns);

	g_autoptr(GPtrArray) findings = gt_imports_report_findings(report);
	enum gt_exit status = gt_report_exit(findings, batch->gaps->len, ci.strict);
	if (!save_for_ci(&ci, report, &error))
		status = gt_print_error(error);
	if (cli.json)
		return gt_print_json(gt_view_imports_json(report, findings), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_imports(&page, report, findings);
	return gt_print_text(page.text->str, status);
}

const struct gt_command gt_command_imports = { "imports", "[MODULE...]",
					       "Tell whether each module, or every installed "
					       "package with native code, will import, and if\n"
					       "not, the cause and the command that mends it. "
					       "Nothing is run without --load.\n\n" GT_EXIT_HELP,
					       run };
