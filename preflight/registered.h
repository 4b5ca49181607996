/* The ops and kernels that a plugin registered when it was really loaded. */
#ifndef GT_PREFLIGHT_REGISTERED_H
#define GT_PREFLIGHT_REGISTERED_H
#include "symbolcheck/causes/plugin.h"

struct gt_registered {
	GPtrArray *ops; /**< The names of the new ops. */
	/** Two lists of one length: the op of each new kernel, and its description. */
	GPtrArray *kernel_ops, *kernels;
};

/** Returns NULL unless the plugin did load, and both registries could be read. */
struct gt_registered *gt_registered_new(const struct gt_plugin_result *result);
void gt_registered_free(struct gt_registered *registered);
typedef struct gt_registered gt_registered;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_registered, gt_registered_free)

#endif
