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
	int64_t age_ns;	   /**< How long the verdict has held, or GT_ABSENT. */
	bool is_age_known; /**< If false, `age_ns` is only a lower bound. */
	char *deadline; /**< When an undecided wait will count as hung, as a sentence; or NULL. */
	int64_t patience_ns;
	GPtrArray *stalls;   /**< The stalls behind the verdict, the most important first. */
	GPtrArray *findings; /**< The root cause first. */
	/** The only input was backtraces, so the findings are notes on them. */
	bool is_from_backtraces;
	GPtrArray *gaps;
	GPtrArray *groups; /**< Groups of processes that do the same thing. */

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

/** Whether the job is large enough that a report should list groups of tasks. */
bool gt_diagnosis_shows_groups(const struct gt_diagnosis *diagnosis);

const char *gt_verdict_name(enum gt_verdict verdict);

#endif
