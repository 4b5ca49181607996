/* One execution of one graph: which nodes are ready, and what graphtop is told of them. */
#ifndef EX_STEP_H
#define EX_STEP_H
#include "runtime/executor/graph.h"

/** Everything is borrowed for the life of the step. */
struct ex_step_def {
	const struct ex_graph *graph; /**< Prepared. */
	uint64_t id;
	const struct ex_tensor *arguments;
	uint32_t argument_count;
	struct ex_rendezvous *rendezvous;
	const char *fault_lose_wakeup; /**< FAULT: a node not to run when it becomes ready. */
	/** Called once, when no node runs or waits any more. It may free the step. */
	void (*ended)(void *data);
	void *data;
};

/** NULL if out of memory. */
struct ex_step *ex_step_new(const struct ex_step_def *def);
void ex_step_free(struct ex_step *step);

/** Hand the nodes without inputs to the pool. The step may end before this returns. */
void ex_step_start(struct ex_step *step);

/** Fail the step, unless it has failed: end its waits and start no more nodes. Thread-safe. */
void ex_step_cancel(struct ex_step *step, const struct ex_error *error);

/** True, with the first error, if the step has failed. Thread-safe. */
bool ex_step_failed(struct ex_step *step, struct ex_error *error);

/** After the end: the value of the Retval node with @p index. */
bool ex_step_result(const struct ex_step *step, uint32_t index, struct ex_tensor *ret,
		    struct ex_error *error);

#endif
