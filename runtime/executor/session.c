/*
 * A step across two tasks. The caller starts its own partition and sends RUN for the other. Each
 * side then sends its tensors and one END. A connection keeps frames in order, so a tensor for a
 * step that is not listed can only be a late one, and is dropped.
 */
#include <stdlib.h>

#include "runtime/executor/rendezvous.h"
#include "runtime/executor/step.h"
#include "runtime/executor/task.h"

/** Step ids are unique in a cluster because the bits from here up name the calling task. */
enum {
	MEMBER_SHIFT = 48
};

/** This task's share of a step. Others reach it only through the task's list, under its lock. */
struct ex_partition {
	struct ex_partition *next;
	struct ex_task *task;
	struct ex_link *link; /**< NULL if the graph has no peer. */
	uint64_t id;
	struct ex_step *step;
	struct ex_rendezvous *rendezvous;
	bool ended, peer_ended;
};

static struct ex_partition **find_partition(struct ex_task *task, const struct ex_link *link,
					    uint64_t id)
{
	struct ex_partition **entry = &task->partitions;
	while (*entry && ((*entry)->link != link || (*entry)->id != id))
		entry = &(*entry)->next;
	return entry;
}

static void free_partition(struct ex_partition *partition)
{
	ex_step_free(partition->step);
	ex_rendezvous_free(partition->rendezvous);
	free(partition);
}

static void remove_partition(struct ex_partition *partition)
{
	struct ex_task *task = partition->task;
	pthread_mutex_lock(&task->lock);
	*find_partition(task, partition->link, partition->id) = partition->next;
	pthread_cond_broadcast(&task->changed);
	pthread_mutex_unlock(&task->lock);
	free_partition(partition);
}

// A failure needs no handling here: the link's reader sees it too, and fails the link's steps.
static void notify(const struct ex_link *link, const struct ex_frame *frame)
{
	struct ex_error ignored;
	(void)ex_wire_send(link->fd, frame, &ignored);
}

static void end_partition(void *data)
{
	struct ex_partition *partition = data;
	struct ex_task *task = partition->task;
	if (partition->link) {
		struct ex_frame end = { .kind = EX_FRAME_END, .step_id = partition->id };
		ex_step_failed(partition->step, &end.error);
		notify(partition->link, &end);
		if (partition->link->is_inbound) {
			remove_partition(partition); // No caller here waits for it.
			return;
		}
	}
	pthread_mutex_lock(&task->lock);
	partition->ended = true;
	pthread_cond_broadcast(&task->changed);
	pthread_mutex_unlock(&task->lock);
}

static bool list_partition(struct ex_partition *partition, struct ex_error *error)
{
	struct ex_task *task = partition->task;
	pthread_mutex_lock(&task->lock);
	const struct ex_error *obstacle = task->stopped.message[0] || !partition->link
						  ? &task->stopped
						  : &partition->link->broken;
	bool may_run = !obstacle->message[0];
	if (may_run) {
		partition->next = task->partitions;
		task->partitions = partition;
	} else {
		*error = *obstacle;
	}
	pthread_mutex_unlock(&task->lock);
	return may_run;
}

// @p def needs only its graph, id and what the caller asked for. The step is yet to be started.
static struct ex_partition *add_partition(struct ex_task *task, struct ex_link *link,
					  struct ex_step_def def, struct ex_error *error)
{
	struct ex_partition *partition = malloc(sizeof *partition);
	if (!partition) {
		(void)ex_fail(error, "out of memory");
		return NULL;
	}
	def.rendezvous = ex_rendezvous_new(def.graph, link ? link->fd : -1);
	def.ended = end_partition;
	def.data = partition;
	*partition = (struct ex_partition){
		.task = task,
		.link = link,
		.id = def.id,
		.step = ex_step_new(&def),
		.rendezvous = def.rendezvous,
		.peer_ended = !link,
	};
	if (!partition->step || !partition->rendezvous)
		(void)ex_fail(error, "out of memory");
	else if (list_partition(partition, error))
		return partition;
	free_partition(partition);
	return NULL;
}

static struct ex_graph *prepared_graph(struct ex_task *task, const char *label, const char *peer,
				       struct ex_error *error)
{
	struct ex_graph *graph = ex_task_find_graph(task, label, peer);
	if (!graph)
		(void)ex_fail(error, "there is no graph called %s", label);
	return graph && ex_graph_prepare(graph, error) ? graph : NULL;
}

/* ---- The caller's side ---- */

static uint64_t new_step_id(struct ex_task *task)
{
	pthread_mutex_lock(&task->lock);
	uint64_t id = (uint64_t)task->def.self << MEMBER_SHIFT | ++task->call_count;
	pthread_mutex_unlock(&task->lock);
	return id;
}

static void run_partitions(struct ex_partition *partition, const char *label)
{
	struct ex_task *task = partition->task;
	if (partition->link) {
		struct ex_frame request = { .kind = EX_FRAME_RUN, .step_id = partition->id };
		ex_name_copy(request.name, label);
		notify(partition->link, &request);
	}
	ex_step_start(partition->step);
	pthread_mutex_lock(&task->lock);
	while (!partition->ended || !partition->peer_ended)
		pthread_cond_wait(&task->changed, &task->lock);
	pthread_mutex_unlock(&task->lock);
}

static bool run_call(struct ex_task *task, const struct ex_run *run, struct gt_rt_call *call,
		     struct ex_error *error)
{
	struct ex_graph *graph = prepared_graph(task, run->label, NULL, error);
	if (!graph)
		return false;
	struct ex_link *link = graph->peer ? ex_link_to(task, graph->peer, error) : NULL;
	if (graph->peer && !link)
		return false;
	struct ex_step_def def = {
		.graph = graph,
		.id = new_step_id(task),
		.arguments = run->arguments,
		.argument_count = run->argument_count,
		.fault_lose_wakeup = run->fault_lose_wakeup,
	};
	struct ex_partition *partition = add_partition(task, link, def, error);
	if (!partition)
		return false;

	gt_rt_call_await(call, def.id);
	run_partitions(partition, run->label);
	bool ok = !ex_step_failed(partition->step, error);
	for (uint32_t i = 0; ok && i < run->result_count; i++)
		ok = ex_step_result(partition->step, i, &run->results[i], error);
	remove_partition(partition);
	return ok;
}

bool ex_session_run(struct ex_task *task, const struct ex_run *run, struct ex_error *error)
{
	struct gt_rt_call *call = gt_rt_call_begin("ex_session_run");
	if (run_call(task, run, call, error)) {
		gt_rt_call_end(call, NULL);
		return true;
	}
	struct gt_rt_error report = ex_error_describe(error);
	gt_rt_call_end(call, &report);
	return false;
}

/* ---- What the peer sends ---- */

static void serve(struct ex_link *link, const struct ex_frame *request)
{
	struct ex_frame refusal = { .kind = EX_FRAME_END, .step_id = request->step_id };
	struct ex_step_def def = {
		.graph =
			prepared_graph(link->task, request->name, link->peer->task, &refusal.error),
		.id = request->step_id,
	};
	struct ex_partition *partition =
		def.graph ? add_partition(link->task, link, def, &refusal.error) : NULL;
	if (partition)
		ex_step_start(partition->step);
	else
		notify(link, &refusal);
}

// With the lock held. @p error is NULL if the peer's partition succeeded.
static void mark_peer_ended(struct ex_partition *partition, const struct ex_error *error)
{
	if (error)
		ex_step_cancel(partition->step, error);
	ex_rendezvous_close(partition->rendezvous);
	partition->peer_ended = true;
	pthread_cond_broadcast(&partition->task->changed);
}

static void receive_end(struct ex_partition *partition, const struct ex_error *cause)
{
	// The caller reports a failure. For the task that serves it, that is a cancellation.
	struct ex_error error;
	ex_error_set(&error, partition->link->is_inbound ? GT_RT_ERROR_EXPECTED : cause->kind,
		     cause->node, "%s: %s", partition->link->peer->task, cause->message);
	mark_peer_ended(partition, cause->message[0] ? &error : NULL);
}

bool ex_session_receive(struct ex_link *link, const struct ex_frame *frame, struct ex_error *error)
{
	pthread_mutex_lock(&link->task->lock);
	struct ex_partition *partition = *find_partition(link->task, link, frame->step_id);
	bool is_valid = frame->kind != EX_FRAME_HELLO;
	if (frame->kind == EX_FRAME_RUN)
		is_valid = link->is_inbound && !partition;
	else if (frame->kind == EX_FRAME_TENSOR && partition)
		is_valid =
			ex_rendezvous_deliver(partition->rendezvous, frame->name, &frame->tensor);
	else if (frame->kind == EX_FRAME_END && partition)
		receive_end(partition, &frame->error);
	pthread_mutex_unlock(&link->task->lock);

	if (!is_valid)
		return ex_fail(error, "a frame for '%s' was not expected", frame->name);
	if (frame->kind == EX_FRAME_RUN)
		serve(link, frame);
	return true;
}

void ex_session_abandon(struct ex_task *task, const struct ex_link *link,
			const struct ex_error *error)
{
	for (struct ex_partition *partition = task->partitions; partition;
	     partition = partition->next) {
		// A step whose peer has done its share no longer needs the link.
		if (!link ||
		    (partition->link == link && (link->is_inbound || !partition->peer_ended)))
			mark_peer_ended(partition, error);
	}
}
