/* What every program shares: parsing a command's arguments, and printing results and messages. */
#ifndef GT_CLI_H
#define GT_CLI_H
#include "common/error.h"
#include "ui/report/report.h"

/** Each program defines its name. */
extern const char gt_program[];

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

/** False if the command is not to run. */
bool gt_cli_parse(const struct gt_command *command, char **words, struct gt_cli *cli);

bool gt_parse_seconds(const char *text, int most, int64_t *ret);

/** To standard error. */
void gt_print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** These print a message and return the status that goes with it. */
enum gt_exit gt_usage_error(const struct gt_command *command, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
enum gt_exit gt_failure(const GError *error);

/** These print to standard output and return @p status, unless that fails. */
enum gt_exit gt_print_text(const char *text, enum gt_exit status);
enum gt_exit gt_print_json(json_t *owned, enum gt_exit status);
enum gt_exit gt_print_version(void);

#endif
