#include "inspector/analyze/excuse.h"

#include "inspector/analyze/cluster.h"

bool gt_stall_is_background(const struct gt_stall *stall)
{
	const struct gt_thread *thread = stall->thread;
	if (!thread || thread->tid == stall->process->pid)
		return false;
	return thread->role == GT_ROLE_FEEDER ||
	       (stall->cause->kind == GT_VERTEX_SPACE && stall->rule != &gt_rule_wait_cycle);
}

static bool cluster_steps(const struct gt_roster *roster, const struct gt_process *member)
{
	gt_each(struct gt_process, process, gt_roster_stepping(roster))
		if (gt_cluster_shared(process, member))
			return true;
	return false;
}

static bool has_busy_call(const GPtrArray *stalls, const struct gt_process *process)
{
	gt_each(struct gt_stall, stall, stalls)
		if (stall->process == process && stall->motion == GT_MOVING && stall->thread &&
		    stall->thread->entry && !stall->thread->daemon)
			return true;
	return false;
}

/* A queue also serves as a signal: "tell me when training is over". An accumulator never does. */
static const struct gt_vertex *awaited_signal(const struct gt_stall *stall)
{
	const struct gt_vertex *first = NULL;
	gt_each(struct gt_vertex, vertex, stall->trail->vertices) {
		if (vertex->resource && vertex->resource->kind == GT_RESOURCE_ACCUMULATOR)
			return NULL;
		if (vertex->resource && !first)
			first = vertex;
	}
	return stall->rule == &gt_rule_gradients_not_taken ? NULL : first;
}

bool gt_stall_is_excused(const struct gt_stall *stall, const GPtrArray *stalls)
{
	const struct gt_roster *roster = stall->trail->graph->roster;
	const struct gt_process *process = stall->process;
	if (!gt_process_runs(process))
		return cluster_steps(roster, process); // nobody misses it
	if (stall->rule && stall->rule->traits & GT_RULE_CONCLUSIVE)
		return false;
	if (gt_stall_is_background(stall))
		return true;
	if (!stall->thread)
		return gt_process_steps(process, false);
	// Steps of daemons, such as a heartbeat's, excuse nothing.
	bool advances = gt_process_steps(process, true);
	if (stall->thread->tid != process->pid)
		return advances || has_busy_call(stalls, process);

	const struct gt_vertex *signal = awaited_signal(stall);
	if (!signal || advances)
		return signal != NULL;
	const struct gt_member *host = gt_cluster_member(signal->process, signal->process->task);
	return host && !gt_cluster_is_replica(host) && cluster_steps(roster, signal->process);
}
