/* Plugins that are named together with a saved registry, and so cannot be loaded. */
#ifndef GT_KERNELS_UNLOADED_H
#define GT_KERNELS_UNLOADED_H
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"

/**
 * Unless @p registry was saved with @p plugin, lower each missing op or kernel to a warning and add
 * a gap, because the plugin may supply it.
 */
void gt_kernel_report_note_unloaded_plugin(struct gt_kernel_report *report,
					   const struct gt_registry *registry, const char *plugin);

#endif
