#include "inspector/analyze/rules/bystanders.h"

#include "inspector/analyze/graph/cluster.h"

struct bystander {
	const struct gt_process *process;
	/** NULL stands for all threads whose stacks were not read. */
	const struct gt_thread *thread;
};

/* A thread that is parked, or waits for another thread of its process, raises no doubt. */
static enum gt_motion own_doubt(const struct gt_process *process, const struct gt_thread *thread)
{
	enum gt_motion motion = gt_thread_motion(process, thread);
	if (motion == GT_MOVING)
		return GT_BYSTANDER;
	if (gt_thread_is_housekeeping(thread))
		return GT_STILL;
	if (motion == GT_STILL && thread->peers->len)
		return GT_OUTSIDE;
	return motion == GT_TOO_EARLY || motion == GT_UNSEEN || thread->wait == GT_WAIT_UNKNOWN
		       ? GT_STILL
		       : motion;
}

static enum gt_motion bystander_motion(const struct gt_stall *stall,
				       const struct gt_process *process,
				       const struct gt_thread *thread)
{
	const struct gt_resource *resource = stall->cause->resource;
	if (thread->entry && !thread->finished_call) {
		bool is_in_long_step = gt_thread_is_computing(process, thread) ||
				       gt_process_pool_is_computing(process);
		return is_in_long_step && thread != stall->thread && resource ? GT_BYSTANDER
									      : GT_STILL;
	}
	// The thread's graphs are known because it runs them, and none uses the resource.
	if (thread->finished_call && resource &&
	    !(stall->cause->kind == GT_VERTEX_SPACE ? resource->taker : resource->giver))
		return GT_STILL;
	// If the thread is among the dependencies, its wait has been followed already.
	if (gt_dependencies_has(
		    stall->dependencies,
		    gt_graph_thread(stall->dependencies->graph, process, thread, INT64_MAX - 1)))
		return GT_STILL;
	return thread->finished_call ? GT_BYSTANDER : own_doubt(process, thread);
}

/* Whether bystander_motion() could return anything but GT_STILL, for any stall. */
static bool may_be_bystander(const struct gt_process *process, const struct gt_thread *thread,
			     bool pool_is_computing)
{
	if (thread->role == GT_ROLE_POOL || thread->role == GT_ROLE_HELPER)
		return false;
	if (thread->entry && !thread->finished_call)
		return pool_is_computing || gt_thread_is_computing(process, thread);
	return thread->finished_call || own_doubt(process, thread) != GT_STILL;
}

GPtrArray *gt_bystanders_find(const struct gt_snapshot *snapshot)
{
	GPtrArray *bystanders = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_process, process, snapshot->processes) {
		bool pool_is_computing = gt_process_pool_is_computing(process);
		for (unsigned i = 0; i <= process->threads->len; i++) {
			struct bystander bystander = { process, gt_at(process->threads, i) };
			if (bystander.thread
				    ? may_be_bystander(process, bystander.thread, pool_is_computing)
				    : gt_process_lacks_stacks(process))
				g_ptr_array_add(bystanders,
						g_memdup2(&bystander, sizeof bystander));
		}
	}
	return bystanders;
}

enum gt_motion gt_bystanders_ask(const GPtrArray *bystanders, const struct gt_stall *stall,
				 const struct gt_vertex **vertex)
{
	const struct gt_vertex *cause = stall->cause;
	enum gt_motion unseen = stall->age_ns < GT_PARKED_FROM_NS ? GT_UNSEEN : GT_STILL;
	gt_each(struct bystander, other, bystanders) {
		if ((!cause->resource && other->process != cause->process) ||
		    !gt_cluster_shared(other->process, cause->process))
			continue;
		enum gt_motion motion =
			other->thread ? bystander_motion(stall, other->process, other->thread)
				      : unseen;
		if (motion == GT_STILL)
			continue;
		struct gt_vertex thread = { .kind = GT_VERTEX_THREAD,
					    .process = other->process,
					    .thread = other->thread };
		*vertex =
			other->thread ? gt_graph_vertex(stall->dependencies->graph, thread) : cause;
		return motion;
	}
	return GT_STILL;
}
