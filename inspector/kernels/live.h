/* The kernels that the nodes of a process really got. */
#ifndef GT_KERNELS_LIVE_H
#define GT_KERNELS_LIVE_H
#include "inspector/kernels/report.h"

/** The kernels that @p process has registered for @p op. The array borrows them. */
GPtrArray *gt_process_kernels(const struct gt_process *process, const char *op);

/**
 * The @p kernels that match the node's class and its known attributes. If only one matches, the
 * runtime chose that one. @p device may be NULL.
 */
GPtrArray *gt_node_kernels(const GPtrArray *kernels, const char *device,
			   const struct gt_node *node);

/** Report the kernels in @p snapshot, which must have its details and outlive the report. */
struct gt_kernel_report *gt_kernel_report_of_snapshot(const struct gt_snapshot *snapshot);

#endif
