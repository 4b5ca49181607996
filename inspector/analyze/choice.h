/* Which of the kernels that are registered for a node's op is the one that it runs. */
#ifndef GT_CHOICE_H
#define GT_CHOICE_H
#include "inspector/model/snapshot.h"

/**
 * The kernels that could be the node's, as far as its attributes are known. If there is just one,
 * that was chosen. @p device may be NULL. The array borrows them.
 */
GPtrArray *gt_kernels_fitting(const struct gt_process *process, const char *device,
			      const struct gt_node *node);

/** "T=float, Tidx=int32|int64". The caller frees it. */
char *gt_kernel_constraints(const struct gt_kernel *kernel);

#endif
