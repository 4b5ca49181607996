/* The C libraries of an image, each as a process that has nothing else. */
#ifndef GT_BOARD_LIBCS_H
#define GT_BOARD_LIBCS_H
#include "symbolcheck/board/profile.h"
#include "symbolcheck/loader/process.h"

/** A gt_simulated_process for each glibc or musl that @p board can run. */
GPtrArray *gt_libcs_find(struct gt_system *system, const struct gt_board *board,
			 char **environment);

/** The one that @p object was built for, or else one for its machine, or else NULL. */
struct gt_simulated_process *gt_libcs_choose(const GPtrArray *libcs, const struct gt_dso *object);

#endif
