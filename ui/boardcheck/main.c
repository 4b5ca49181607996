#include <locale.h>

#include "ui/boardcheck/commands.h"

const char gt_program[] = "boardcheck";

int main(int count, char **words)
{
	(void)setlocale(LC_CTYPE, "");
	if (count > 1 && g_str_equal(words[1], gt_command_profile.name))
		return gt_command_profile.run(&gt_command_profile, words + 1);
	return gt_command_preflight.run(&gt_command_preflight, words);
}
