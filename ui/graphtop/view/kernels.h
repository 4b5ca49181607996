#ifndef GT_VIEW_KERNELS_H
#define GT_VIEW_KERNELS_H
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"
#include "ui/report/report.h"

struct gt_view_kernels_input {
	const struct gt_kernel_report *report;
	const char *subject;		    /**< The model, pid or snapshot, as it was named. */
	const struct gt_registry *registry; /**< NULL for a process. */
};

/** The verdict, the findings, and a table by op or, with @p all, every node. */
void gt_view_kernels(struct gt_page *page, const struct gt_view_kernels_input *input, bool all);
json_t *gt_view_kernels_json(const struct gt_view_kernels_input *input);

#endif
