#include "ui/boardcheck/commands.h"

int main(G_GNUC_UNUSED int count, char **words)
{
	static const struct gt_command *const commands[] = { &gt_command_check_image,
							     &gt_command_profile, NULL };
	return gt_cli_main(&(struct gt_program){ .name = "boardcheck", .commands = commands },
			   words);
}
