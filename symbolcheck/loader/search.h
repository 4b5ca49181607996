/* Where the loader looks for a library that is not loaded yet. */
#ifndef GT_SEARCH_H
#define GT_SEARCH_H
#include "symbolcheck/loader/process.h"

/**
 * Look for `wanted->name` on behalf of `wanted->needed_by`. If it is not found, the result is NULL,
 * and `wanted->broken` or `wanted->foreign` may say why.
 */
struct gt_loaded_dso *gt_search_library(struct gt_simulated_process *process,
					struct gt_obstacle *wanted);

/** Every copy of the library @p name that the search can reach, in its order, as gt_loaded_dso. */
GPtrArray *gt_search_all_copies(struct gt_simulated_process *process,
				struct gt_loaded_dso *needed_by, const char *name);

/** The directories of the RPATH or RUNPATH of @p loaded that exist, as gt_rootfs_path. */
const GArray *gt_search_path(struct gt_simulated_process *process, struct gt_loaded_dso *loaded);

#endif
