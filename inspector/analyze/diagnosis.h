/* From a snapshot to a verdict. A pure function: no input or output. */
#ifndef GT_DIAGNOSIS_H
#define GT_DIAGNOSIS_H
#include "inspector/analyze/explain/groups.h"

enum gt_verdict {
	GT_VERDICT_HUNG,
	GT_VERDICT_ERROR,
	GT_VERDICT_BUSY,
	GT_VERDICT_HEALTHY,
	GT_VERDICT_IDLE,
	GT_VERDICT_UNKNOWN,
};

/** Borrows the snapshot. */
struct gt_diagnosis {
	const struct gt_snapshot *snapshot;
	enum gt_verdict verdict;
	char *summary;
	int64_t age_ns;	   /**< How long it has been so, or GT_ABSENT. */
	bool is_age_known; /**< Otherwise it has been so for at least that long. */
	char *deadline; /**< When an undecided wait will count as hung, as a sentence; or NULL. */
	int64_t patience_ns;
	GPtrArray *stalls;	 /**< Those that the verdict rests on, the most telling first. */
	GPtrArray *findings;	 /**< The root cause first. */
	bool is_from_backtraces; /**< It rests on backtraces alone, and its findings are notes on
				    those. */
	GPtrArray *gaps;
	GPtrArray *groups; /**< Of like processes. */

	struct gt_graph *graph;
	struct gt_process_roles *roles;
	GPtrArray *all_stalls;
};

#define GT_DEFAULT_PATIENCE_NS (300 * GT_SECOND)

/** A wait that might still end counts as hung once it has lasted for @p patience_ns. */
struct gt_diagnosis *gt_diagnose(const struct gt_snapshot *snapshot, int64_t patience_ns);
void gt_diagnosis_free(struct gt_diagnosis *diagnosis);
typedef struct gt_diagnosis gt_diagnosis;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_diagnosis, gt_diagnosis_free)

/** Whether its groups tell a reader more than its stalls do. */
bool gt_diagnosis_shows_groups(const struct gt_diagnosis *diagnosis);

const char *gt_verdict_name(enum gt_verdict verdict);

#endif
