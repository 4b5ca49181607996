/* The options with which a command names a runtime, and bounds how long it may take to start. */
#ifndef GT_CLI_RUNTIME_H
#define GT_CLI_RUNTIME_H
#include "ui/cli/cli.h"

struct gt_runtime_choice {
	char *against, *image, *timeout;
	char **settings;
	int64_t limit_ns; /**< Set by gt_runtime_choice_check(). */

	/** Tables of options: --against and --env; --root; --timeout. */
	GOptionEntry naming[3], rooting[2], timing[2];
};

void gt_runtime_choice_init(struct gt_runtime_choice *choice);
void gt_runtime_choice_clear(struct gt_runtime_choice *choice);
typedef struct gt_runtime_choice gt_runtime_choice;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_runtime_choice, gt_runtime_choice_clear)

/** False after printing a usage error. */
bool gt_runtime_choice_check(struct gt_runtime_choice *choice, const struct gt_command *command);

#endif
