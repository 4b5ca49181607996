/* Libraries that are on the disk but not in the process, and define what is missing. */
#ifndef GT_NEARBY_H
#define GT_NEARBY_H
#include "symbolcheck/loader/process.h"

/**
 * The libraries in @p directory, or with NULL those of the system, that suit the process. They
 * belong to its system.
 */
const GPtrArray *gt_nearby_libraries(struct gt_simulated_process *process,
				     const struct gt_rootfs_path *directory);

#endif
