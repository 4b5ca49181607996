/* A plugin that is named beside a saved registry, where there is no runtime to load it into. */
#ifndef GT_KERNELS_UNLOADED_H
#define GT_KERNELS_UNLOADED_H
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"

/** Unless @p registry was saved with @p plugin, what it may supply is a gap and no error. */
void gt_kernel_report_allow_for(struct gt_kernel_report *report, const struct gt_registry *registry,
				const char *plugin);

#endif
