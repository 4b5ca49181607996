/* The executor's interface. A task is one member of a cluster, usually a process. */
#ifndef EX_EXECUTOR_H
#define EX_EXECUTOR_H
#include "runtime/executor/graph.h"
#include "runtime/executor/resource.h"

enum {
	EX_MAX_MEMBERS = 16
};

struct ex_member {
	const char *task;
	const char *path; /**< Of its Unix socket. */
};

/** Everything is borrowed for the life of the task. */
struct ex_task_def {
	const struct ex_member *members; /**< In the same order on every task. */
	uint32_t member_count;
	uint32_t self; /**< An index into `members`. */
	unsigned thread_count;
};

struct ex_task *ex_task_new(const struct ex_task_def *def, struct ex_error *error);

/** Stops the task. No call of ex_session_run() may still be under way. */
void ex_task_free(struct ex_task *task);

/* ---- Setting up: from one thread, before the task listens and while it runs nothing ---- */

struct ex_registry *ex_task_registry(struct ex_task *task);
bool ex_task_add_resource(struct ex_task *task, const struct ex_resource_def *def,
			  struct ex_error *error);

/** Kernels are looked up only when the graph is first run. */
bool ex_task_add_graph(struct ex_task *task, const struct ex_graph_def *def,
		       struct ex_error *error);

/** From now on, run the partitions that other tasks ask for. */
bool ex_task_listen(struct ex_task *task, struct ex_error *error);

/* ---- Running: thread-safe ---- */

struct ex_run {
	const char *label;
	const struct ex_tensor *arguments;
	struct ex_tensor *results;
	uint32_t argument_count, result_count;
	const char *fault_lose_wakeup; /**< FAULT: a node not to run when it becomes ready. */
};

/** Run one step of a graph, and of its partition on the peer, and wait for both. */
bool ex_session_run(struct ex_task *task, const struct ex_run *run, struct ex_error *error);

/** Leave the work to the server's threads until @p fd is readable or closed. */
void ex_task_park(int fd);

/** Fail every step, now and from now on, with GT_RT_ERROR_EXPECTED. */
void ex_task_stop(struct ex_task *task);

#endif
