/* The native files of a package that importing it does not load, or whose failure it gets past. */
#ifndef GT_IMPORTS_PARTS_H
#define GT_IMPORTS_PARTS_H
#include "symbolcheck/imports/importer.h"

/**
 * @p package has been imported. Try its other files, append findings for those that matter, and
 * add the path of each file that does not load to @p failing.
 */
void gt_parts_check(struct gt_importer *importer, const struct gt_python_module *package,
		    GPtrArray *findings, GPtrArray *failing);

#endif
