#include "ui/aligntrap/commands.h"

int main(G_GNUC_UNUSED int count, char **words)
{
	static const struct gt_command *const commands[] = { &gt_command_watch, &gt_command_explain,
							     &gt_command_selftest, NULL };
	return gt_cli_main(&(struct gt_program){ .name = "aligntrap", .commands = commands },
			   words);
}
