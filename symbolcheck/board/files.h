/* The static checks of an image: every ELF file in it, or those under the paths that are named. */
#ifndef GT_BOARD_FILES_H
#define GT_BOARD_FILES_H
#include "symbolcheck/board/report.h"
#include "symbolcheck/causes/runtime.h"

struct gt_file_checks {
	char **paths; /**< Files and directories in the image; NULL for all of it. */
	char **environment;
	const struct gt_simulated_runtime *runtime; /**< Its start is checked too. May be NULL. */
	void (*progress)(unsigned done, unsigned total);
};

/** Fails if a path is not in the image, or there is nothing to check. */
bool gt_board_check_files(struct gt_board_report *report, struct gt_system *system,
			  const struct gt_file_checks *checks, GError **error);

#endif
