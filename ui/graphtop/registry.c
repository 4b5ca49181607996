#include "ui/graphtop/view/registry.h"

#include "ui/graphtop/command.h"
#include "ui/graphtop/runtime_options.h"

static enum gt_exit compare(char *const *paths, bool as_json, bool all)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_registry) first = gt_registry_load(paths[0], &error);
	g_autoptr(gt_registry) second = first ? gt_registry_load(paths[1], &error) : NULL;
	if (!second)
		return gt_print_error(error);
	if (first->family != second->family) {
		gt_fail(&error, GT_ERROR_FORMAT,
			"%s is of %s and %s is of %s, which load different formats", paths[0],
			first->runtime, paths[1], second->runtime);
		return gt_print_error(error);
	}
	g_autoptr(GPtrArray) first_lacks = gt_registry_diff(first, second);
	g_autoptr(GPtrArray) second_lacks = gt_registry_diff(second, first);
	const struct gt_registry_side sides[] = { { paths[0], first, first_lacks },
						  { paths[1], second, second_lacks } };
	enum gt_exit status =
		first_lacks->len || second_lacks->len ? GT_EXIT_PROBLEM : GT_EXIT_FINE;
	if (as_json)
		return gt_print_json(gt_view_registry_diff_json(sides), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_registry_diff(&page, sides, all);
	return gt_print_text(page.text->str, status);
}

static enum gt_exit save(const struct gt_command *command, struct gt_runtime_options *runtime,
			 const char *path, bool as_json)
{
	g_autoptr(GError) error = NULL;
	if (!gt_output_check(path, &error))
		return gt_print_error(error);
	enum gt_exit status = GT_EXIT_FINE;
	g_autoptr(gt_registry) registry =
		gt_runtime_options_dump(runtime, command, NULL, NULL, &status);
	if (!registry)
		return status;
	g_autofree char *text = gt_registry_text(registry);
	if (!gt_output_is_file(path))
		return gt_print_text(text, status);
	if (!gt_save_shared(path, text, &error))
		return gt_print_error(error);
	if (as_json)
		return gt_print_json(gt_view_registry_json(registry, path), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_registry(&page, registry, path);
	return gt_print_text(page.text->str, status);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	gboolean diff = FALSE, all = FALSE;
	g_autofree char *path = NULL;
	const GOptionEntry options[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
		  "Save to FILE instead of printing", "FILE" },
		{ "diff", 0, 0, G_OPTION_ARG_NONE, &diff, "Show what each of two saved ones lacks",
		  NULL },
		{ "all", 0, 0, G_OPTION_ARG_NONE, &all, "With --diff, leave nothing out", NULL },
		{ 0 },
	};
	g_auto(gt_runtime_options) runtime;
	gt_runtime_options_init(&runtime);
	g_auto(gt_cli) cli = { .tables = { GT_RUNTIME_TABLES(runtime), options } };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	if (diff && (g_strv_length(cli.operands) != 2 || path || runtime.plugins ||
		     gt_runtime_options_are_given(&runtime)))
		return gt_usage_error(command, "--diff takes two saved registries, and no runtime");
	if (diff)
		return compare(cli.operands, cli.json, all);
	if (*cli.operands)
		return gt_usage_error(command,
				      "name the runtime with --against, and the file with -o");
	return save(command, &runtime, path, cli.json);
}

const struct gt_command gt_command_registry = {
	"registry", "[--diff A B]", "Save a runtime's ops and kernels, or compare two builds.", run
};
