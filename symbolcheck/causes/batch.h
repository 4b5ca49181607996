/* Checking many plugins in one run, each against the runtime that it is for. */
#ifndef GT_BATCH_H
#define GT_BATCH_H
#include "symbolcheck/causes/plugin.h"

struct gt_batch {
	struct gt_rootfs *root;
	const char *against; /**< NULL for the python3 on PATH. */
	char **settings;
	bool stays_in_root; /**< Operands are never files of this machine. */
	struct gt_system *system;
	GPtrArray *runtimes, *wheels, *results, *gaps;
};

/** The arguments are borrowed. */
struct gt_batch *gt_batch_new(struct gt_rootfs *root, const char *against, char **settings);
void gt_batch_free(struct gt_batch *batch);
typedef struct gt_batch gt_batch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_batch, gt_batch_free)

/** The runtime for plugins of @p wanted, which may be NULL. It belongs to the batch. */
const struct gt_simulated_runtime *
gt_batch_runtime(struct gt_batch *batch, const struct gt_framework_files *wanted, GError **error);

/**
 * Check a library, or each one in a directory or wheel. An absolute path is first looked for in the
 * root.
 */
bool gt_batch_add(struct gt_batch *batch, const char *operand, GError **error);

/** Take over the loader's gaps. Fails, replacing any @p error, if a file did not fit in memory. */
bool gt_batch_settle(struct gt_batch *batch, GError **error);

/** The findings of all plugins, sorted. The caller frees the array, but not its members. */
GPtrArray *gt_batch_findings(const struct gt_batch *batch);

#endif
