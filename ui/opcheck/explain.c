#include "symbolcheck/causes/explain.h"

#include "common/base/paste.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/causes/names.h"
#include "symbolcheck/imports/traceback.h"
#include "ui/cli/runtime.h"
#include "ui/opcheck/commands.h"
#include "ui/opcheck/view.h"

static enum gt_exit print_reproduced(const struct gt_imports_report *report, const char *text,
				     struct gt_explanation *explanation, bool as_json)
{
	explanation->findings = gt_imports_report_findings(report);
	explanation->symbol = gt_dlerror_symbol(text);
	explanation->readable = explanation->symbol ? gt_name_readable(explanation->symbol) : NULL;
	if (as_json) {
		json_t *json = gt_view_explanation_json(explanation, report->batch->gaps);
		gt_json_put(json, "modules", gt_view_modules_json(report));
		return gt_print_json(json, GT_EXIT_PROBLEM);
	}
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_imports(&page, report, explanation->findings);
	return gt_print_text(page.text->str, GT_EXIT_PROBLEM);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(gt_explanation) explanation = { 0 };
	const GOptionEntry entries[] = {
		{ "plugin", 0, 0, G_OPTION_ARG_FILENAME, &explanation.plugin,
		  "The plugin, if it is not where the error says", "SO" },
		{ 0 },
	};
	g_auto(gt_cli_runtime) choice;
	gt_cli_runtime_init(&choice);
	g_auto(gt_cli) cli = { .tables = { choice.naming, choice.rooting, entries } };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	if (g_strv_length(cli.operands) != 1)
		return gt_usage_error(command, "name one file, or - for standard input");
	if (!gt_cli_runtime_check(&choice, command))
		return GT_EXIT_USAGE;

	g_autoptr(GError) error = NULL;
	const char *operand = cli.operands[0];
	bool is_symbol =
		g_str_has_prefix(operand, "_Z") && !g_file_test(operand, G_FILE_TEST_EXISTS);
	g_autoptr(GString) text =
		is_symbol ? g_string_new(operand) : gt_paste_read(operand, &error);
	g_autoptr(gt_rootfs) root = text ? gt_rootfs_open(choice.image, &error) : NULL;
	if (!root)
		return gt_print_error(error);
	g_autofree char *traced = gt_explanation_find_runtime(root, text->str);
	g_autoptr(gt_batch) batch =
		gt_batch_new(root, choice.against ? choice.against : traced, choice.settings);
	g_autoptr(gt_imports_report) report =
		explanation.plugin ? NULL
				   : gt_traceback_reproduce(batch, choice.against, text->str);
	if (report)
		return print_reproduced(report, text->str, &explanation, cli.json);
	if (!gt_explanation_make(batch, g_str_equal(operand, "-") ? "standard input" : operand,
				 text->str, &explanation, &error))
		return gt_print_error(error);
	if (cli.json)
		return gt_print_json(gt_view_explanation_json(&explanation, batch->gaps),
				     GT_EXIT_PROBLEM);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_explanation(&page, &explanation, batch->gaps);
	return gt_print_text(page.text->str, GT_EXIT_PROBLEM);
}

const struct gt_command gt_command_explain_load_error = {
	"explain", "(FILE | - | SYMBOL)",
	"Rank the causes of a pasted error, traceback or bare symbol.", run
};
