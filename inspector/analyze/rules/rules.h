/* The causes of a hang. Each has an entry in docs/findings.md. */
#ifndef GT_RULES_H
#define GT_RULES_H
#include "inspector/analyze/graph/dependencies.h"

enum gt_rule_traits {
	/** The state is never intended, and nothing that we cannot see could undo it. */
	GT_RULE_CONCLUSIVE = 1 << 0,
	/** The rule holds once all needed vertices are still, whatever other threads do. */
	GT_RULE_DESPITE_BYSTANDERS = 1 << 1,
	/** The rule also applies to threads that are not in the runtime. */
	GT_RULE_ANY_THREAD = 1 << 2,
	/** Any of the application's threads might yet end the wait. */
	GT_RULE_OPEN_TO_ALL = 1 << 3,
	/** The vertex lies on a cycle, which is the cause. */
	GT_RULE_CYCLE = 1 << 4,
	/** The rule claims that nothing can end the wait, so it does not fit an overdue wait. */
	GT_RULE_NEEDS_PROOF = 1 << 5,
	/**
	 * The rule shares its id with another, so a framework's advice for that id does not fit.
	 */
	GT_RULE_KEEPS_ADVICE = 1 << 6,
	/** Its description is a whole sentence, which names all the ranks that wait. */
	GT_RULE_NAMES_WAITERS = 1 << 7,
};

struct gt_rule {
	const char *id; /**< Scripts match on this: never rename one. */
	unsigned traits;
	/** Whether @p vertex is the cause, given that none of the dependencies moves. */
	bool (*check)(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex);
	/** Return the phrase that follows the waiter's name, and add evidence and suspects. */
	char *(*describe)(const struct gt_dependencies *dependencies, const struct gt_vertex *cause,
			  struct gt_finding *finding);
	const char *advice;
};

/** All rules for hangs, the most specific first. Ends with NULL. */
extern const struct gt_rule *const gt_rules[];

/** Warnings that are looked for when a step is busy. */
extern const struct gt_rule gt_rule_filter_drops_all, gt_rule_loop_not_ending, gt_rule_step_overrun;

/* cluster.c */
extern const struct gt_rule gt_rule_peer_stopped, gt_rule_peer_not_back, gt_rule_peer_not_started,
	gt_rule_peer_gone, gt_rule_collective_mismatch, gt_rule_subgroup_cycle,
	gt_rule_collective_member_missing, gt_rule_replica_missing, gt_rule_replicas_too_few,
	gt_rule_replicas_out_of_step;

/* ranks.c */
extern const struct gt_rule gt_rule_rank_gone, gt_rule_rank_not_started, gt_rule_error_not_raised,
	gt_rule_gradient_missing, gt_rule_rank_missing, gt_rule_collective_stalled,
	gt_rule_transfer_unmatched;

/* rank_cycles.c */
extern const struct gt_rule gt_rule_ops_conflict, gt_rule_collective_cycle, gt_rule_transfer_cycle;

/* threads.c */
extern const struct gt_rule gt_rule_fork_after_start, gt_rule_lock_owner_gone, gt_rule_lock_cycle,
	gt_rule_gil_held, gt_rule_thread_pool_exhausted, gt_rule_python_lock_deadlock,
	gt_rule_wait_cycle, gt_rule_python_lock_cycle, gt_rule_file_lock_cycle,
	gt_rule_executor_exhausted, gt_rule_openmp_after_fork;

/* waits.c */
extern const struct gt_rule gt_rule_exit_blocked, gt_rule_pool_task_lost, gt_rule_event_loop_stuck,
	gt_rule_queue_not_fed, gt_rule_queue_not_drained, gt_rule_loader_stuck,
	gt_rule_wait_cannot_end;

/** For a wait that has outlasted the patience, where no other rule fits. */
extern const struct gt_rule gt_rule_wait_overdue;

/* dataflow.c */
extern const struct gt_rule gt_rule_gradients_not_taken, gt_rule_input_starved,
	gt_rule_resource_not_fed, gt_rule_resource_not_drained, gt_rule_kernel_blocked;

/**
 * Return the first rule that fits a needed vertex of @p dependencies, or NULL. Sets @p cause to the
 * nearest vertex that it fits.
 */
const struct gt_rule *gt_rules_match(const struct gt_dependencies *dependencies,
				     unsigned required_traits, unsigned refused_traits,
				     const struct gt_vertex **cause);

#endif
