/* The options with which a command names a runtime, and bounds how long it may take to start. */
#ifndef GT_CLI_RUNTIME_H
#define GT_CLI_RUNTIME_H
#include "ui/cli/cli.h"

struct gt_cli_runtime {
	char *against, *image, *timeout;
	char **settings;
	int64_t limit_ns; /**< Set by gt_cli_runtime_check(). */

	/** Tables of options: --against and --env; --root; --timeout. */
	GOptionEntry naming[3], rooting[2], timing[2];
};

void gt_cli_runtime_init(struct gt_cli_runtime *choice);
void gt_cli_runtime_clear(struct gt_cli_runtime *choice);
typedef struct gt_cli_runtime gt_cli_runtime;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_cli_runtime, gt_cli_runtime_clear)

/** Validate the options and set `limit_ns`. Returns false after printing a usage error. */
bool gt_cli_runtime_check(struct gt_cli_runtime *choice, const struct gt_command *command);

#endif
