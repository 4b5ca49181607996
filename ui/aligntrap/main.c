#include <locale.h>

#include "ui/aligntrap/commands.h"

const char gt_program[] = "aligntrap";

int main(int count, char **words)
{
	static const struct gt_command *const commands[] = { &gt_command_explain,
							     &gt_command_selftest };
	(void)setlocale(LC_CTYPE, "");
	for (size_t i = 0; count > 1 && i < G_N_ELEMENTS(commands); i++)
		if (g_str_equal(words[1], commands[i]->name))
			return commands[i]->run(commands[i], words + 1);
	return gt_command_watch.run(&gt_command_watch, words);
}
