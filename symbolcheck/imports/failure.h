/* Something that stops an import. It is put into words only if it turns out to matter. */
#ifndef GT_IMPORTS_FAILURE_H
#define GT_IMPORTS_FAILURE_H
#include "common/base/finding.h"
#include "common/installed/packages.h"
#include "symbolcheck/loader/process.h"

struct gt_import_failure {
	char *path;		    /**< The file that was to be loaded, or the module's name. */
	struct gt_load *load;	    /**< NULL if it did not come to that. */
	struct gt_finding *finding; /**< Private: use gt_import_failure_explain(). */
	bool owns_load;
	bool is_external;      /**< See gt_absent_is_external(). */
	bool is_for_framework; /**< The file is a framework's plugin, and may register its ops. */
	bool may_be_late;      /**< The import itself may get past it, and the first use fail. */
};

void gt_import_failure_free(struct gt_import_failure *failure);

/** A new finding of this @p severity. */
struct gt_finding *gt_import_failure_explain(struct gt_import_failure *failure,
					     struct gt_packages *packages,
					     enum gt_severity severity);

/** Whether the failure goes away on a machine with NVIDIA's driver. */
bool gt_import_failure_lacks_only_driver(const struct gt_import_failure *failure);

/** Add the names of the libraries, versions and symbols that are missing. */
void gt_import_failure_list_missing(const struct gt_import_failure *failure, GPtrArray *names);

#endif
