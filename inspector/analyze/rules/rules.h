/* The causes of a hang. Each has an entry in docs/findings.md. */
#ifndef GT_RULES_H
#define GT_RULES_H
#include "inspector/analyze/graph/dependencies.h"

enum gt_rule_traits {
	/** Never by design, and nothing unseen could undo it. */
	GT_RULE_CONCLUSIVE = 1 << 0,
	/** It holds once all that the wait needs is still, whatever other threads do. */
	GT_RULE_DESPITE_BYSTANDERS = 1 << 1,
	/** Holds for a thread that is not in the runtime, too. */
	GT_RULE_ANY_THREAD = 1 << 2,
	/** Any of the application's threads might yet end the wait. */
	GT_RULE_OPEN_TO_ALL = 1 << 3,
	/** The vertex lies on a cycle, which is the cause. */
	GT_RULE_CYCLE = 1 << 4,
	/** It says that nothing can end the wait, so it does not fit one that is merely overdue. */
	GT_RULE_NEEDS_PROOF = 1 << 5,
	/** It shares its id with a rule about the framework, whose advice would not fit. */
	GT_RULE_KEEPS_ADVICE = 1 << 6,
};

struct gt_rule {
	const char *id; /**< Scripts match on this: never rename one. */
	unsigned traits;
	/** Whether @p vertex, on a trail where nothing moves, is the cause. */
	bool (*check)(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex);
	/** What the waiter does, to follow its name in the summary. Adds evidence and suspects. */
	char *(*describe)(const struct gt_dependencies *dependencies, const struct gt_vertex *cause,
			  struct gt_finding *finding);
	const char *advice;
};

/** The most specific first. Ends with NULL. */
extern const struct gt_rule *const gt_rules[];

/** Warnings that are looked for when a step is busy. */
extern const struct gt_rule gt_rule_loop_not_ending, gt_rule_step_overrun;

/* rules_cluster.c */
extern const struct gt_rule gt_rule_peer_stopped, gt_rule_peer_not_started, gt_rule_peer_gone,
	gt_rule_collective_mismatch, gt_rule_subgroup_cycle, gt_rule_collective_member_missing,
	gt_rule_replica_missing, gt_rule_replicas_too_few, gt_rule_replicas_out_of_step;

/* rules_threads.c */
extern const struct gt_rule gt_rule_fork_after_start, gt_rule_lock_owner_gone, gt_rule_lock_cycle,
	gt_rule_gil_held, gt_rule_thread_pool_exhausted, gt_rule_python_lock_deadlock,
	gt_rule_wait_cycle, gt_rule_python_lock_cycle, gt_rule_file_lock_cycle,
	gt_rule_executor_exhausted;

/* rules_waits.c */
extern const struct gt_rule gt_rule_exit_blocked, gt_rule_pool_task_lost, gt_rule_event_loop_stuck,
	gt_rule_queue_not_fed, gt_rule_queue_not_drained, gt_rule_wait_cannot_end;

/** For a wait that has outlasted the patience, where no other rule fits. */
extern const struct gt_rule gt_rule_wait_overdue;

/* rules_dataflow.c */
extern const struct gt_rule gt_rule_gradients_not_taken, gt_rule_input_starved,
	gt_rule_resource_not_fed, gt_rule_resource_not_drained, gt_rule_kernel_blocked;

/** The first rule that fits a vertex which @p trail needs, and the nearest such vertex; or NULL. */
const struct gt_rule *gt_rules_match(const struct gt_dependencies *dependencies,
				     unsigned required_traits, unsigned refused_traits,
				     const struct gt_vertex **cause);

#endif
