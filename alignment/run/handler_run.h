/* Running a command with the preloaded handler, and reading what that leaves in its spool. */
#ifndef GT_RUN_HANDLER_RUN_H
#define GT_RUN_HANDLER_RUN_H
#include "alignment/run/run.h"

#define GT_HANDLER_LIBRARY "aligntrap-handler"

struct gt_handler_request {
	struct gt_launch *launch; /**< Has the handler in its LD_PRELOAD. */
	bool is_emulated;
	const char *root; /**< A directory to leave out of module names, or NULL. */
	const struct gt_trap_options *options;

	struct gt_survey *survey;
	bool saw_32_bits;
};

bool gt_handler_run(struct gt_handler_request *preload, GError **error);

#endif
