/* The versions of a framework that a plugin's Python package asks for. */
#ifndef GT_REQUIREMENT_H
#define GT_REQUIREMENT_H
#include "common/installed/framework_files.h"
#include "symbolcheck/loader/process.h"

/** Such as ">=2.11.0,<2.12"; NULL if the file is in no package, or that does not say. */
char *gt_requirement_of(const struct gt_rootfs_path *plugin,
			const struct gt_framework_files *framework);

bool gt_requirement_allows(const char *requirement, const char *version);

#endif
