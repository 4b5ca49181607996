#include <locale.h>

#include "common/text.h"
#include "ui/graphtop/collect.h"
#include "ui/graphtop/command.h"

const char gt_program[] = "graphtop";

static const struct gt_command *const commands[] = {
	&gt_command_top,      &gt_command_why,	   &gt_command_stacks,
	&gt_command_snapshot, &gt_command_collect, &gt_command_list,
	&gt_command_run,      &gt_command_kernels, &gt_command_registry,
};

static enum gt_exit print_help(void)
{
	g_autoptr(GString) text =
		g_string_new("Usage: graphtop [COMMAND] [OPTION...] [TARGET...]\n\n");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		g_string_append_printf(text, "  %-9s %s\n", commands[i]->name,
				       commands[i]->summary);
	g_string_append(
		text, "\nA TARGET is a pid, a core, a snapshot, a directory of snapshots, or - for "
		      "standard input.\n"
		      "Without a terminal, `top` prints what `why` does. Every command takes "
		      "--help.\n\n" GT_EXIT_HELP "\n");
	return gt_print_text(text->str, GT_EXIT_FINE);
}

int main(int count, char **words)
{
	(void)setlocale(LC_CTYPE, "");
	if (count < 2)
		return gt_command_top.run(&gt_command_top, words);
	if (GT_MATCHES(words[1], "--help", "-h", "help"))
		return print_help();
	if (g_str_equal(words[1], "--version"))
		return gt_print_version();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (g_str_equal(words[1], commands[i]->name))
			return commands[i]->run(commands[i], words + 1);

	int64_t pid;
	if (*words[1] == '-' || gt_target_parse_pid(words[1], &pid) ||
	    g_file_test(words[1], G_FILE_TEST_EXISTS))
		return gt_command_top.run(&gt_command_top, words);
	return gt_usage_error(NULL, "\"%s\" is not a command, a pid or a file", words[1]);
}
