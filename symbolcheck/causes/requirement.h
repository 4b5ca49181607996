/* The versions of a framework that a plugin's Python package asks for. */
#ifndef GT_REQUIREMENT_H
#define GT_REQUIREMENT_H
#include "common/installed/framework_files.h"
#include "symbolcheck/loader/process.h"

/** Returns a range such as ">=2.11.0,<2.12"; NULL if @p plugin is in no package that names one. */
char *gt_requirement_of(const struct gt_rootfs_path *plugin,
			const struct gt_framework_files *framework);

#endif
