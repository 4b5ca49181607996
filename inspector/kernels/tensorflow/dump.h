/* Reading the registry of an installed TensorFlow, which is started in a child process for that. */
#ifndef GT_KERNELS_DUMP_H
#define GT_KERNELS_DUMP_H
#include "common/installed/trial.h"
#include "inspector/kernels/registry.h"

/**
 * The registry of @p installation once the plugins in @p options are loaded, one after the other.
 * Fails if the runtime or a plugin is refused, crashes or hangs.
 */
struct gt_registry *gt_registry_dump(const struct gt_installation *installation,
				     const struct gt_trial_options *options, GError **error);

/**
 * What was registered at the end of one step of a trial. Unless that step describes the runtime,
 * the registry has no devices or version, and is good only for listing and comparing. Before
 * TensorFlow 1.11 its ops have no kernels. Fails if the step has no ops.
 */
struct gt_registry *gt_registry_of_step(const struct gt_trial_step *step, GError **error);

#endif
