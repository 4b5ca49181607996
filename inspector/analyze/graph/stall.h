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
	/** The user's thread, for which a library's `thread` waits; or else that thread itself. */
	const struct gt_thread *user;
	enum gt_process_role role; /**< The role that the waiter has in the job. */
	struct gt_dependencies *dependencies;
	int64_t age_ns;
	bool is_age_known;  /**< If false, `age_ns` is only a lower bound. */
	bool needs_runtime; /**< The wait is for a call or a step, directly or indirectly. */

	enum gt_motion motion;
	bool is_idle;		       /**< It waits by design, as a server does for requests. */
	const struct gt_rule *rule;    /**< Set if the wait is proved endless, or is overdue. */
	const struct gt_vertex *cause; /**< Where its chain ends: the root cause, or what moves. */
	GPtrArray *cycle; /**< The shortest cycle through the cause, if the rule is about cycles. */

	/** The vertex that `motion` describes, if the stall is undecided. */
	const struct gt_vertex *doubt;
	/** The first few doubts (struct gt_doubt), starting with that one. */
	GArray *doubts;
	bool has_deadline; /**< It counts as hung once it outlasts the patience. */
	bool is_overdue;   /**< It has outlasted the patience. */
};

/** The id of the step that @p stall waits for, or 0. */
uint64_t gt_stall_step(const struct gt_stall *stall);

/** The first step that @p stall waits for, or NULL if that step's usual time is not known. */
const struct gt_step *gt_stall_timed_step(const struct gt_stall *stall);

/** The call into the framework that the user's thread waits in, as users know it, or NULL. */
const char *gt_stall_call(const struct gt_stall *stall);

#endif
