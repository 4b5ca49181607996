/* The kernels that the nodes of a process really got. */
#ifndef GT_KERNELS_LIVE_H
#define GT_KERNELS_LIVE_H
#include "inspector/kernels/report.h"

/** Those registered for @p op. The array borrows them. */
GPtrArray *gt_process_kernels(const struct gt_process *process, const char *op);

/**
 * Those of @p kernels that could be the node's, going by its class and as far as its attributes
 * are known. If there is just one, that was chosen. @p device may be NULL.
 */
GPtrArray *gt_node_kernels(const GPtrArray *kernels, const char *device,
			   const struct gt_node *node);

/** For a snapshot that was taken with its details. It must outlive the report. */
struct gt_kernel_report *gt_kernels_of_snapshot(const struct gt_snapshot *snapshot);

#endif
