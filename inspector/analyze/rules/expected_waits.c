#include "inspector/analyze/rules/expected_waits.h"

#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/replicas.h"
#include "inspector/analyze/rules/rules.h"
#include "inspector/model/flow.h"

bool gt_stall_is_background(const struct gt_stall *stall)
{
	const struct gt_thread *thread = stall->thread;
	if (!thread || thread->tid == stall->process->pid)
		return false;
	return thread->role == GT_ROLE_FEEDER ||
	       (stall->cause->kind == GT_VERTEX_SPACE && stall->rule != &gt_rule_wait_cycle);
}

static bool cluster_is_stepping(const struct gt_index *index, const struct gt_process *member)
{
	gt_each(struct gt_process, process, gt_index_stepping(index))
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

/*
 * Returns the resource that may carry a signal such as "training is over", or NULL. A queue can be
 * used that way, but an accumulator never is.
 */
static const struct gt_vertex *awaited_signal(const struct gt_stall *stall)
{
	const struct gt_vertex *first = NULL;
	for (unsigned i = 0; i < stall->dependencies->needed; i++) {
		const struct gt_vertex *vertex = stall->dependencies->vertices->pdata[i];
		if (vertex->resource && vertex->resource->kind == GT_RESOURCE_ACCUMULATOR)
			return NULL;
		if (vertex->resource && !first)
			first = vertex;
	}
	return stall->rule == &gt_rule_gradients_not_taken ? NULL : first;
}

/* A training step computes with what it takes from a queue. A wait for a signal does not. */
bool gt_stall_awaits_signal(const struct gt_stall *stall)
{
	const struct gt_vertex *signal = awaited_signal(stall);
	if (!signal || signal->process != stall->process)
		return false;
	g_autoptr(GPtrArray) behind =
		gt_step_reach_from(signal->step, signal->node, GT_DOWNSTREAM, NULL);
	unsigned computing = 0;
	gt_each(struct gt_node, node, behind)
		computing += node->action == GT_ACTION_COMPUTE;
	return computing <= 1; // A single node may be there only to group the others.
}

static bool job_is_stepping(const struct gt_index *index, const struct gt_process *member)
{
	gt_each(struct gt_process, process, gt_index_stepping(index))
		if (gt_task_ids_share_job(&process->task_id, &member->task_id) &&
		    gt_cluster_shared(process, member))
			return true;
	return false;
}

static bool is_proof_of_deadlock(const struct gt_stall *stall)
{
	if (!stall->rule || stall->is_overdue)
		return false;
	return stall->rule->traits & GT_RULE_CONCLUSIVE ||
	       (stall->rule->traits & GT_RULE_CYCLE && stall->dependencies->root->is_on_cycle &&
		!stall->needs_runtime &&
		(stall->role == GT_PROCESS_ROLE_LAUNCHER ||
		 stall->thread->wait == GT_WAIT_PIPE_WRITE));
}

bool gt_stall_is_expected(const struct gt_stall *stall, const GPtrArray *stalls)
{
	const struct gt_index *index = stall->dependencies->graph->index;
	const struct gt_process *process = stall->process;
	// This is harmless if the job does not need the process.
	if (!gt_process_is_running(process))
		return stall->role == GT_PROCESS_ROLE_HELPER || cluster_is_stepping(index, process);
	if (is_proof_of_deadlock(stall))
		return stall->role == GT_PROCESS_ROLE_HELPER &&
		       stall->rule == &gt_rule_peer_stopped;
	// A held GIL stops every thread, whichever of them was seen waiting for it.
	if (stall->role != GT_PROCESS_ROLE_MAIN && stall->rule != &gt_rule_gil_held)
		return true;
	if (gt_stall_is_background(stall))
		return true;
	if (!stall->thread)
		return gt_process_is_finishing_steps(process, false);
	// Steps of daemon threads, such as a heartbeat, do not show that the job advances.
	bool advances = gt_process_is_finishing_steps(process, true);
	if (stall->thread->tid != process->pid)
		return advances || has_busy_call(stalls, process);

	const struct gt_vertex *signal = awaited_signal(stall);
	if (!signal || advances)
		return signal != NULL;
	// The wait is expected if the queue is on a server: the cluster trains, but not that job.
	return signal->process->task && cluster_is_stepping(index, signal->process) &&
	       !job_is_stepping(index, signal->process) &&
	       (signal->process != process || gt_stall_awaits_signal(stall));
}
