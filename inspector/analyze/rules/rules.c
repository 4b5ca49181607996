#include "inspector/analyze/rules/rules.h"

const struct gt_rule *const gt_rules[] = {
	&gt_rule_peer_stopped,
	&gt_rule_fork_after_start,
	&gt_rule_openmp_after_fork,
	&gt_rule_lock_owner_gone,
	&gt_rule_lock_cycle,
	&gt_rule_python_lock_cycle,
	&gt_rule_file_lock_cycle,
	&gt_rule_executor_exhausted,
	&gt_rule_gil_held,
	&gt_rule_thread_pool_exhausted,
	&gt_rule_rank_gone,
	&gt_rule_error_not_raised,
	&gt_rule_gradient_missing,
	&gt_rule_ops_conflict,
	&gt_rule_collective_cycle,
	&gt_rule_transfer_cycle,
	&gt_rule_rank_not_started,
	&gt_rule_rank_missing,
	&gt_rule_transfer_unmatched,
	&gt_rule_peer_not_back,
	&gt_rule_peer_not_started,
	&gt_rule_peer_gone,
	&gt_rule_collective_mismatch,
	&gt_rule_collective_member_missing,
	&gt_rule_subgroup_cycle,
	&gt_rule_replica_missing,
	&gt_rule_replicas_too_few,
	&gt_rule_gradients_not_taken,
	&gt_rule_pool_task_lost,
	&gt_rule_input_starved,
	&gt_rule_resource_not_fed,
	&gt_rule_resource_not_drained,
	&gt_rule_kernel_blocked,
	&gt_rule_replicas_out_of_step,
	&gt_rule_exit_blocked,
	&gt_rule_python_lock_deadlock,
	&gt_rule_loader_stuck,
	&gt_rule_event_loop_stuck,
	&gt_rule_wait_cycle,
	&gt_rule_queue_not_fed,
	&gt_rule_queue_not_drained,
	&gt_rule_wait_cannot_end,
	&gt_rule_collective_stalled,
	NULL,
};

const struct gt_rule *gt_rules_match(const struct gt_dependencies *dependencies,
				     unsigned required_traits, unsigned refused_traits,
				     const struct gt_vertex **cause)
{
	for (const struct gt_rule *const *rule = gt_rules; *rule; rule++) {
		unsigned traits = (*rule)->traits;
		traits |= traits & GT_RULE_CONCLUSIVE ? GT_RULE_DESPITE_BYSTANDERS : 0;
		if ((traits & required_traits) != required_traits || traits & refused_traits)
			continue;
		for (unsigned i = 0; i < dependencies->needed; i++) {
			const struct gt_vertex *vertex = dependencies->vertices->pdata[i];
			if ((vertex->is_on_cycle || !(traits & GT_RULE_CYCLE)) &&
			    (*rule)->check(dependencies, vertex)) {
				*cause = vertex;
				return *rule;
			}
		}
	}
	return NULL;
}
