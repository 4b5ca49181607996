/* What one build of a runtime lacks that another has. */
#ifndef GT_KERNELS_DIFF_H
#define GT_KERNELS_DIFF_H
#include "inspector/kernels/registry.h"

/** Its op belongs to the registry that has it. */
struct gt_lack {
	const char *op;
	bool is_whole_op;      /**< Then the lists are empty: gt_registry_op() has its kernels. */
	GPtrArray *attributes; /**< "name", or "name=value" if only that value is not allowed. */
	GPtrArray *kernels; /**< As gt_kernel_text() writes them, with one value per constraint. */
};

/** A struct gt_lack for each op of @p full of which @p other lacks something. */
GPtrArray *gt_registry_lacks(const struct gt_registry *other, const struct gt_registry *full);

#endif
