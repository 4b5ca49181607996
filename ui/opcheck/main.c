#include "ui/opcheck/commands.h"

int main(G_GNUC_UNUSED int count, char **words)
{
	static const struct gt_command *const commands[] = { &gt_command_check, &gt_command_imports,
							     &gt_command_explain_load_error, NULL };
	return gt_cli_main(&(struct gt_program){ .name = "opcheck", .commands = commands }, words);
}
