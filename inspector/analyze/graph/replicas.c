#include "inspector/analyze/graph/replicas.h"

#include <string.h>

#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/motion.h"

struct job {
	const struct gt_task_id *task; /**< Any one of its tasks. */
	bool takes_part, serves, does_more_than_join;
	GPtrArray *peers;
};

enum likelihood {
	TAKES_PART,
	MAY_TAKE_PART,
	ONLY_JOINS, /**< Every task is in join(), like a server or a finished worker. */
	SERVES,
};

static void job_free(void *data)
{
	struct job *job = data;
	g_ptr_array_unref(job->peers);
	g_free(job);
}

/* Members come job by job, so the search starts at the end. */
static struct job *find_job(const GPtrArray *jobs, const struct gt_task_id *task)
{
	for (unsigned i = jobs->len; i-- > 0;)
		if (gt_task_ids_share_job(((struct job *)jobs->pdata[i])->task, task))
			return jobs->pdata[i];
	return NULL;
}

static bool serves_another_job(const struct gt_graph *graph, const struct gt_process *process)
{
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_process, caller, gt_index_callers(graph->index, step->id))
			if (!gt_task_ids_share_job(&caller->task_id, &process->task_id) &&
			    gt_cluster_shared(caller, process))
				return true;
	return process->steps->len && !gt_process_has_call(process) &&
	       !gt_process_is_finishing_steps(process, false);
}

static void add_member(struct gt_graph *graph, const struct gt_vertex *wait,
		       gt_participation takes_part, const struct gt_member *member, GPtrArray *jobs)
{
	struct job *job = find_job(jobs, &member->task_id);
	if (!job) {
		job = g_memdup2(&(struct job){ &member->task_id, .peers = g_ptr_array_new() },
				sizeof *job);
		g_ptr_array_add(jobs, job);
	}
	struct gt_vertex *peer = gt_graph_member(graph, wait->process, member);
	g_ptr_array_add(job->peers, peer);
	const struct gt_process *process = peer->kind == GT_VERTEX_PROCESS ? peer->process : NULL;
	const struct gt_thread *main_thread =
		process ? gt_process_thread(process, process->pid) : NULL;
	job->does_more_than_join |= !main_thread || main_thread->wait != GT_WAIT_SERVER;
	job->takes_part = job->takes_part || (process && takes_part(graph, wait, process));
	job->serves = job->serves || (process && serves_another_job(graph, process));
}

/* If the servers were not read, the caller's own step still shows which jobs send it tensors. */
static void note_senders(const struct gt_vertex *wait, const GPtrArray *jobs)
{
	if (!gt_step_is_called_from(wait->step, wait->process))
		return;
	gt_each(struct gt_node, node, wait->step->nodes) {
		struct job *job = find_job(jobs, &node->peer_id);
		if (job && !gt_task_ids_share_job(&node->peer_id, &wait->process->task_id))
			job->serves = true;
	}
}

static enum likelihood likelihood_of(const struct job *job)
{
	if (job->takes_part)
		return TAKES_PART;
	if (job->serves)
		return SERVES;
	return job->does_more_than_join ? MAY_TAKE_PART : ONLY_JOINS;
}

GPtrArray *gt_replicas_find(struct gt_graph *graph, const struct gt_vertex *wait,
			    gt_participation takes_part, int64_t wanted)
{
	g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(job_free);
	gt_each(struct gt_member, member, wait->process->members)
		if (member->task)
			add_member(graph, wait, takes_part, member, jobs);
	note_senders(wait, jobs);
	GPtrArray *replicas = g_ptr_array_new();
	enum likelihood last = wanted == GT_ABSENT ? MAY_TAKE_PART : ONLY_JOINS;
	for (enum likelihood likelihood = TAKES_PART;
	     likelihood <= last && (wanted == GT_ABSENT || replicas->len < MAX(wanted, 1));
	     likelihood++)
		gt_each(struct job, job, jobs)
			if (likelihood_of(job) == likelihood)
				g_ptr_array_extend(replicas, job->peers, NULL, NULL);
	return replicas;
}
