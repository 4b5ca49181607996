#include <locale.h>

#include "ui/opcheck/commands.h"

const char gt_program[] = "opcheck";

int main(int count, char **words)
{
	(void)setlocale(LC_CTYPE, "");
	if (count > 1 && g_str_equal(words[1], gt_command_explain.name))
		return gt_command_explain.run(&gt_command_explain, words + 1);
	return gt_command_check.run(&gt_command_check, words);
}
