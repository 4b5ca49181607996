#include "common/base/text.h"
#include "ui/graphtop/command.h"

static const struct gt_command *const commands[] = {
	&gt_command_top,
	&gt_command_why,
	&gt_command_watch,
	&gt_command_stacks,
	&gt_command_snapshot,
	&gt_command_collect,
	&gt_command_list,
	&gt_command_run,
	&gt_command_kernels,
	&gt_command_registry,
	NULL,
};

static enum gt_exit print_help(void)
{
	g_autoptr(GString) text =
		g_string_new("Usage: graphtop [COMMAND] [OPTION...] [TARGET...]\n\n");
	for (size_t i = 0; commands[i]; i++)
		g_string_append_printf(text, "  %-9s %s\n", commands[i]->name,
				       commands[i]->summary);
	g_string_append(
		text, "\nA TARGET is a pid, a core, a snapshot, a directory of snapshots, or - for "
		      "standard input.\n"
		      "Without a terminal, `top` prints what `why` does. Every command takes "
		      "--help.\n\n" GT_EXIT_HELP "\n");
	return gt_print_text(text->str, GT_EXIT_FINE);
}

/* Any other word is more likely a mistyped command than a target that is gone. */
static bool is_option_or_target(const char *word)
{
	return *word == '-' || gt_operand_parse_pid(word, &(int64_t){ 0 }) ||
	       g_file_test(word, G_FILE_TEST_EXISTS);
}

static enum gt_exit run_without_command(char **words)
{
	if (GT_MATCHES(words[1], "--help", "-h", "help"))
		return print_help();
	if (words[1] && !is_option_or_target(words[1]))
		return gt_usage_error(NULL, "\"%s\" is not a command, a pid or a file", words[1]);
	return gt_command_top.run(&gt_command_top, words);
}

int main(G_GNUC_UNUSED int count, char **words)
{
	return gt_cli_main(&(struct gt_program){ "graphtop", commands, run_without_command },
			   words);
}
