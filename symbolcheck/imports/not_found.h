/* Modules that Python will not find. */
#ifndef GT_IMPORTS_NOT_FOUND_H
#define GT_IMPORTS_NOT_FOUND_H
#include "common/base/finding.h"
#include "symbolcheck/imports/finder.h"

/** Whether a zip file or an import hook may supply the outermost module @p name. */
bool gt_not_found_may_be_supplied(const struct gt_packages *packages, const char *name);

/**
 * Explain why @p target, which @p importer needs, is absent. Code can make modules that no file
 * shows, so this is NULL unless the records of the packages prove that something is missing.
 */
struct gt_finding *gt_not_found_explain_import(struct gt_packages *packages,
					       const struct gt_python_module *importer,
					       const struct gt_python_module *target);

/** The same for a module that the user named. Never NULL. */
struct gt_finding *gt_not_found_explain_named(struct gt_packages *packages,
					      const struct gt_python_module *module);

/** @p module is of the kind GT_MODULE_FOR_OTHER_PYTHON. */
struct gt_finding *gt_not_found_explain_tag(struct gt_packages *packages,
					    const struct gt_python_module *module);

#endif
