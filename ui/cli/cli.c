#include "ui/cli/cli.h"

#include <locale.h>

#include "common/base/text.h"

static char *full_name(const struct gt_command *command)
{
	return g_strjoin(" ", gt_output_program_name(), command ? command->name : NULL, NULL);
}

enum gt_exit gt_usage_error(const struct gt_command *command, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	gt_print_message("%s", message);
	g_autofree char *name = full_name(command);
	(void)fprintf(stderr, "Try `%s --help`.\n", name);
	return GT_EXIT_USAGE;
}

enum gt_exit gt_cli_main(const struct gt_program *program, char **words)
{
	(void)setlocale(LC_CTYPE, "");
	gt_output_set_program_name(program->name);
	const struct gt_command *const *command = program->commands, *first = *command;
	do {
		if (words[1] && g_strcmp0(words[1], (*command)->name) == 0)
			return (*command)->run(*command, words + 1);
	} while (*++command);
	return program->run_without_command ? program->run_without_command(words)
					    : first->run(first, words);
}

bool gt_cli_seconds(const struct gt_command *command, const char *option, const char *text,
		    int most, int64_t *ret)
{
	if (!text)
		return true;
	char *end;
	double seconds = g_ascii_strtod(text, &end);
	if (end == text || *end || !(seconds >= 0 && seconds <= most)) {
		gt_usage_error(command, "%s takes seconds, at most %d, not \"%s\"", option, most,
			       text);
		return false;
	}
	*ret = (int64_t)(seconds * GT_SECOND);
	return true;
}

bool gt_cli_settings(const struct gt_command *command, char *const *settings)
{
	for (; settings && *settings; settings++)
		if (!GT_MATCHES(*settings, "[!=]*=*")) {
			gt_usage_error(command, "--env takes NAME=VALUE, not \"%s\"", *settings);
			return false;
		}
	return true;
}

void gt_cli_clear(struct gt_cli *cli)
{
	g_strfreev(cli->operands);
}

static enum gt_exit print_version(void)
{
	g_autofree char *line = g_strconcat(gt_output_program_name(), " " GT_VERSION "\n", NULL);
	return gt_print_text(line, GT_EXIT_FINE);
}

bool gt_cli_parse(const struct gt_command *command, char **words, struct gt_cli *cli)
{
	gboolean version = FALSE;
	const GOptionEntry general[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Print JSON", NULL },
		{ "version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli->operands, NULL,
		  command->operands },
		{ 0 },
	};
	g_autofree char *name = full_name(command);
	g_set_prgname(name);
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_strict_posix(context, cli->wraps_a_command);
	for (size_t i = 0; i < G_N_ELEMENTS(cli->tables); i++)
		if (cli->tables[i])
			g_option_context_add_main_entries(context, cli->tables[i], NULL);
	g_option_context_add_main_entries(context, general, NULL);

	g_autoptr(GError) error = NULL;
	g_auto(GStrv) copy = g_strdupv(words);
	if (!g_option_context_parse_strv(context, &copy, &error))
		cli->status = gt_usage_error(command, "%s", error->message);
	else if (version)
		cli->status = print_version();
	cli->operands = cli->operands ? cli->operands : g_new0(char *, 1);
	return !error && !version;
}
