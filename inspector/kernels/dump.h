/* Getting the registry of a real runtime, which is started in a child for that. */
#ifndef GT_KERNELS_DUMP_H
#define GT_KERNELS_DUMP_H
#include "common/host/trial.h"
#include "inspector/kernels/registry.h"

/**
 * The registry of @p host once the plugins in @p options are loaded, one after the other. Fails if
 * the runtime or a plugin is refused, crashes or hangs.
 */
struct gt_registry *gt_registry_dump(const struct gt_host *host,
				     const struct gt_trial_options *options, GError **error);

#endif
