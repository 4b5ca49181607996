/* One wait that has lasted, judged on its own. */
#ifndef GT_STALL_H
#define GT_STALL_H
#include "inspector/analyze/motion.h"
#include "inspector/analyze/rules.h"

struct gt_stall {
	const struct gt_process *process;
	const struct gt_thread *thread; /**< NULL for a step whose caller is not in the snapshot. */
	struct gt_trail *trail;
	int64_t age_ns;	    /**< At least this old. */
	bool needs_runtime; /**< It is, or leads to, a call or a step. */

	enum gt_motion motion;
	const struct gt_rule *rule;    /**< If it is still and the cause is known. */
	const struct gt_vertex *cause; /**< Where its chain ends: the root cause, or what moves. */
	const struct gt_vertex *doubt; /**< What the motion refers to, if it is undecided. */
	GPtrArray *cycle; /**< The shortest through the cause, if the rule is about one. */
};

/**
 * Every lasting wait in the snapshot, those in the runtime first, but for @p left_out of them that
 * came past a bound of limits.h. The array owns them.
 */
GPtrArray *gt_stalls_find(struct gt_graph *graph, unsigned *left_out);

/** The id of the step that @p stall waits for, or 0. */
uint64_t gt_stall_step(const struct gt_stall *stall);

/** The first step that it waits for, if that has a usual time; otherwise NULL. */
const struct gt_step *gt_stall_timed_step(const struct gt_stall *stall);

#endif
