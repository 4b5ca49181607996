/* What one build of a runtime lacks that another has. */
#ifndef GT_KERNELS_DIFF_H
#define GT_KERNELS_DIFF_H
#include "inspector/kernels/registry.h"

/** What a registry lacks of one op. `op` is borrowed from the registry that has it. */
struct gt_op_diff {
	const char *op;
	bool is_whole_op;      /**< The op itself is missing, and the two lists are empty. */
	GPtrArray *attributes; /**< "name", or "name=value" if only that value is not allowed. */
	GPtrArray *kernels; /**< As gt_kernel_text() writes them, with one value per constraint. */
};

/** A struct gt_op_diff for each op of @p full of which @p other lacks something. */
GPtrArray *gt_registry_diff(const struct gt_registry *other, const struct gt_registry *full);

#endif
