#include "runtime/executor/task.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/executor/pool.h"

static void describe_cluster(const struct ex_task_def *def)
{
	gt_rt_identify("graphtop executor", def->members[def->self].task);
	for (uint32_t i = 0; i < def->member_count; i++) {
		char address[PATH_MAX];
		(void)snprintf(address, sizeof address, "unix:%s", def->members[i].path);
		gt_rt_add_member(def->members[i].task, address);
	}
}

struct ex_task *ex_task_new(const struct ex_task_def *def, struct ex_error *error)
{
	if (def->self >= def->member_count || def->member_count > EX_MAX_MEMBERS) {
		(void)ex_fail(error, "a task must be one of at most %d members", EX_MAX_MEMBERS);
		return NULL;
	}
	struct ex_task *task = calloc(1, sizeof *task);
	if (!task) {
		(void)ex_fail(error, "out of memory");
		return NULL;
	}
	describe_cluster(def);
	task->def = *def;
	task->listener = -1;
	task->on_frame = ex_session_receive;
	task->on_link_lost = ex_session_abandon;
	pthread_mutex_init(&task->lock, NULL);
	pthread_cond_init(&task->changed, NULL);
	task->device.name = def->members[def->self].task;
	task->device.pool_name = "compute";
	task->device.pool = ex_pool_new(task->device.pool_name, def->thread_count, error);
	if (task->device.pool)
		return task;
	ex_task_free(task);
	return NULL;
}

void ex_task_free(struct ex_task *task)
{
	if (!task)
		return;
	ex_task_stop(task);
	ex_links_shut_down(task);
	pthread_mutex_lock(&task->lock);
	while (task->partitions)
		pthread_cond_wait(&task->changed, &task->lock);
	pthread_mutex_unlock(&task->lock);
	ex_pool_free(task->device.pool);
	ex_links_close(task);

	while (task->graphs) {
		struct ex_graph *graph = task->graphs;
		task->graphs = graph->next;
		ex_graph_free(graph);
	}
	ex_resources_free(task->device.resources);
	ex_registry_clear(&task->device.registry);
	pthread_cond_destroy(&task->changed);
	pthread_mutex_destroy(&task->lock);
	free(task);
}

struct ex_registry *ex_task_registry(struct ex_task *task)
{
	return &task->device.registry;
}

bool ex_task_add_resource(struct ex_task *task, const struct ex_resource_def *def,
			  struct ex_error *error)
{
	return ex_resources_add(&task->device.resources, def, error);
}

bool ex_task_add_graph(struct ex_task *task, const struct ex_graph_def *def, struct ex_error *error)
{
	if (def->peer && ex_task_find_member(task, def->peer) == task->def.member_count)
		return ex_fail(error, "%s is not in the cluster", def->peer);
	if (ex_task_find_graph(task, def->label, def->peer))
		return ex_fail(error, "there is already a graph called %s", def->label);
	struct ex_graph *graph = ex_graph_new(def, &task->device, error);
	if (!graph)
		return false;
	graph->next = task->graphs;
	task->graphs = graph;
	return true;
}

void ex_task_park(int fd)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	gt_rt_thread_wait(GT_RT_WAIT_SERVER);
	TEMP_FAILURE_RETRY(poll(&readable, 1, -1));
	gt_rt_thread_wait(GT_RT_WAIT_NONE);
}

void ex_task_stop(struct ex_task *task)
{
	pthread_mutex_lock(&task->lock);
	ex_error_set(&task->stopped, GT_RT_ERROR_EXPECTED, "", "the task was stopped");
	ex_session_abandon(task, NULL, &task->stopped);
	pthread_mutex_unlock(&task->lock);
}
