#include "inspector/analyze/rules.h"

const struct gt_rule *const gt_rules[] = {
	&gt_rule_peer_stopped,
	&gt_rule_fork_after_start,
	&gt_rule_lock_owner_gone,
	&gt_rule_lock_cycle,
	&gt_rule_gil_held,
	&gt_rule_thread_pool_exhausted,
	&gt_rule_peer_not_started,
	&gt_rule_peer_gone,
	&gt_rule_collective_mismatch,
	&gt_rule_collective_member_missing,
	&gt_rule_replica_missing,
	&gt_rule_replicas_too_few,
	&gt_rule_gradients_not_taken,
	&gt_rule_input_starved,
	&gt_rule_resource_not_fed,
	&gt_rule_resource_not_drained,
	&gt_rule_kernel_blocked,
	&gt_rule_replicas_out_of_step,
	&gt_rule_python_lock_deadlock,
	&gt_rule_wait_cycle,
	NULL,
};

const struct gt_rule *gt_rules_match(const struct gt_trail *trail, unsigned required_traits,
				     const struct gt_vertex **cause)
{
	for (const struct gt_rule *const *rule = gt_rules; *rule; rule++) {
		if (((*rule)->traits & required_traits) != required_traits)
			continue;
		gt_each(struct gt_vertex, vertex, trail->vertices)
			if ((vertex->is_on_cycle || !((*rule)->traits & GT_RULE_CYCLE)) &&
			    (*rule)->check(trail, vertex)) {
				*cause = vertex;
				return *rule;
			}
	}
	return NULL;
}
