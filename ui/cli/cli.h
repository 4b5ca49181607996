/* What every program shares: choosing a command and parsing its arguments. */
#ifndef GT_CLI_H
#define GT_CLI_H
#include "ui/cli/output.h"

#define GT_EXIT_HELP                                                                               \
	"Exit status: 0 nothing wrong, 1 a problem was found, 2 bad usage,\n"                      \
	"3 could not inspect, 4 nothing found but the evidence is incomplete."

struct gt_command {
	const char *name; /**< NULL for what the program does when no command is named. */
	const char *operands;
	const char *summary;
	enum gt_exit (*run)(const struct gt_command *command, char **arguments);
};

struct gt_cli {
	/** Options beside --help, --version and --json. Unused tables are NULL. */
	const GOptionEntry *tables[6];
	bool wraps_a_command; /**< Options after the first operand are not ours. */

	gboolean json;
	char **operands;     /**< Never NULL once parsed. */
	enum gt_exit status; /**< What to exit with if the command is not to run. */
};

void gt_cli_clear(struct gt_cli *cli);
typedef struct gt_cli gt_cli;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_cli, gt_cli_clear)

/** Returns false after a usage error or --version. The caller then exits with `cli->status`. */
bool gt_cli_parse(const struct gt_command *command, char **words, struct gt_cli *cli);

struct gt_program {
	const char *name;
	const struct gt_command *const *commands; /**< Ends with NULL. */
	/** Called if the arguments name no command. If it is NULL, the first command runs. */
	enum gt_exit (*run_without_command)(char **words);
};

/** Run the command of @p program that @p words, which are main()'s arguments, name. */
enum gt_exit gt_cli_main(const struct gt_program *program, char **words);

/*
 * These take an option's value, and are false after printing a usage error. NULL, for an option
 * that was not given, is fine and leaves @p ret as it is.
 */
bool gt_cli_seconds(const struct gt_command *command, const char *option, const char *text,
		    int most, int64_t *ret);
bool gt_cli_settings(const struct gt_command *command, char *const *settings);

/** Print the message with a pointer to --help, and return GT_EXIT_USAGE. */
enum gt_exit gt_usage_error(const struct gt_command *command, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

#endif
