/* One wait that has lasted, judged on its own. */
#ifndef GT_STALL_H
#define GT_STALL_H
#include "inspector/analyze/graph/dependencies.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/graph/roles.h"

/** Something that keeps a wait from being proved endless. */
struct gt_doubt {
	enum gt_motion motion;
	const struct gt_vertex *vertex;
};

struct gt_stall {
	const struct gt_process *process;
	const struct gt_thread *thread; /**< NULL for a step whose caller is not in the snapshot. */
	enum gt_process_role role;	/**< What its wait is to the job. */
	struct gt_dependencies *dependencies;
	int64_t age_ns;
	bool is_age_known;  /**< Otherwise it is at least that old. */
	bool needs_runtime; /**< It is, or leads to, a call or a step. */

	enum gt_motion motion;
	bool is_idle;		       /**< It waits for the outside by design. */
	const struct gt_rule *rule;    /**< If it is proved endless, or is overdue. */
	const struct gt_vertex *cause; /**< Where its chain ends: the root cause, or what moves. */
	GPtrArray *cycle; /**< The shortest through the cause, if the rule is about one. */

	const struct gt_vertex *doubt; /**< What the motion refers to, if it is undecided. */
	GArray *doubts;		       /**< That and the next few, as struct gt_doubt. */
	bool has_deadline;	       /**< It counts as hung once it outlasts the patience. */
	bool is_overdue;	       /**< It has. */
};

/** The id of the step that @p stall waits for, or 0. */
uint64_t gt_stall_step(const struct gt_stall *stall);

/** The first step that it waits for, if that has a usual time; otherwise NULL. */
const struct gt_step *gt_stall_timed_step(const struct gt_stall *stall);

#endif
