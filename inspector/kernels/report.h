/* The answer for a model or a process: each node's kernel, findings and gaps. */
#ifndef GT_KERNELS_REPORT_H
#define GT_KERNELS_REPORT_H
#include "inspector/model/snapshot.h"

/**
 * One node and its kernel. Strings belong to the report, and kernels to the registry or snapshot.
 */
struct gt_kernel_choice {
	const char *name, *op;
	const char *function;		/**< NULL in the main graph. */
	const char *device;		/**< A type such as "CPU", or NULL if it is not known. */
	int64_t pid;			/**< GT_ABSENT in a model. */
	const GPtrArray *kernels;	/**< All that are registered for the op. May be NULL. */
	const struct gt_kernel *chosen; /**< May be NULL. */
	const char *brief;		/**< A short form of `chosen`, for a table. May be NULL. */
	const char *kernel_class;	/**< In a process: the C++ class of its kernel. */
	const char *remark;		/**< Why it has no kernel, or what becomes of it. */
	bool is_problem;
	GPtrArray *introduced_from; /**< Node names, if the optimiser will create it. Else NULL. */
};

struct gt_kernel_report {
	GPtrArray *nodes;
	GPtrArray *findings; /**< The root cause first. */
	GPtrArray *gaps;
	bool is_incomplete;
	bool has_loaded;  /**< The runtime really loaded the model. */
	bool is_unloaded; /**< No kernel is missing, but only a load could tell that it runs. */

	GHashTable *findings_by_key;
	GStringChunk *strings;
	GPtrArray *kernel_lists; /**< Owns the nodes' lists of kernels that no registry owns. */
};

struct gt_kernel_report *gt_kernel_report_new(void);
void gt_kernel_report_free(struct gt_kernel_report *report);
typedef struct gt_kernel_report gt_kernel_report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_kernel_report, gt_kernel_report_free)

/** False if any finding is an error. */
bool gt_kernel_report_is_runnable(const struct gt_kernel_report *report);

/* The rest is for filling a report. */

/** Copy @p text, which may be NULL, so that it lasts as long as the report. */
const char *gt_kernel_report_keep(struct gt_kernel_report *report, const char *text);

struct gt_kernel_choice *gt_kernel_report_add_node(struct gt_kernel_report *report,
						   const char *name, const char *op,
						   const char *function);

/**
 * The finding that has this summary and severity, which is added unless it is there. A new one
 * has no advice yet.
 */
struct gt_finding *gt_kernel_report_finding(struct gt_kernel_report *report, const char *id,
					    enum gt_severity severity, const char *op,
					    const char *summary);

/**
 * Mark @p node, and add it to the error with this summary. Returns the finding if it is new, and so
 * still needs its evidence and advice, or else NULL.
 */
struct gt_finding *gt_kernel_report_add_error(struct gt_kernel_report *report,
					      struct gt_kernel_choice *node, const char *id,
					      const char *format, ...) G_GNUC_PRINTF(4, 5);

void gt_kernel_report_add_gap(struct gt_kernel_report *report, const char *what, const char *why,
			      const char *remedy);

/** Put the findings in the order in which a runtime would meet them, errors first. */
void gt_kernel_report_sort(struct gt_kernel_report *report);

#endif
