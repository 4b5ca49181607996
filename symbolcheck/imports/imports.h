/* Whether the modules of a Python environment import, and if not, which command mends it. */
#ifndef GT_IMPORTS_IMPORTS_H
#define GT_IMPORTS_IMPORTS_H
#include "symbolcheck/causes/batch.h"
#include "symbolcheck/imports/finder.h"

struct gt_import_result {
	char *name;
	const struct gt_package *package; /**< NULL if no record has it. */
	bool loads;
	bool is_unseen;	    /**< It has no file, and something else may supply it. */
	bool may_fail_late; /**< If it does not load: the import may pass, and its first use fail.
			     */
	bool is_origin;	    /**< If it does not load: the file that fails is its own. */
	bool was_tried;	    /**< It was really imported. */
	GPtrArray *findings;
	GPtrArray *missing;	  /**< The libraries, versions and symbols that stop it. */
	GPtrArray *failing_files; /**< Those of its other native files that do not load. */
};

struct gt_imports_report {
	struct gt_batch *batch; /**< Borrowed. It holds the gaps. */
	struct gt_installation *installation;
	struct gt_simulated_process *process;
	struct gt_packages *packages;
	struct gt_finder *finder;
	struct gt_finding *no_start; /**< Why Python itself does not start, or NULL. */
	GPtrArray *results;
};

/** @p python is any runtime that leads to a Python, or NULL for the python3 on PATH. */
struct gt_imports_report *gt_imports_report_new(struct gt_batch *batch, const char *python,
						GError **error);
void gt_imports_report_free(struct gt_imports_report *report);
typedef struct gt_imports_report gt_imports_report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_imports_report, gt_imports_report_free)

/** Check the NULL-terminated @p names, each in a new process; with none, all native packages. */
bool gt_imports_report_check(struct gt_imports_report *report, char **names, GError **error);

/** Really import each module in a child, and correct the results by what happens. */
void gt_imports_report_confirm(struct gt_imports_report *report, int64_t limit_ns);

/** The findings of all modules, sorted. The caller frees the array, but not its members. */
GPtrArray *gt_imports_report_findings(const struct gt_imports_report *report);

#endif
