#include "symbolcheck/board/profile.h"

#include "ui/boardcheck/commands.h"

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(gt_cli) cli = { 0 };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	if (g_strv_length(cli.operands) > 1)
		return gt_usage_error(command, "name one board, or none for this one");
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_board) board =
		*cli.operands ? gt_board_open(*cli.operands, &error) : gt_board_detect(&error);
	return board ? gt_print_json(json_incref(board->document), GT_EXIT_FINE)
		     : gt_print_error(error);
}

const struct gt_command gt_command_profile = {
	"profile", "[BOARD]", "Print the profile of this board, or of a built-in one, for --board.",
	run
};
