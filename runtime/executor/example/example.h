/* graphtop-example: synchronous training on one parameter server and two workers. */
#ifndef EX_EXAMPLE_H
#define EX_EXAMPLE_H
#include "runtime/executor/executor.h"

enum role {
	PS,
	WORKER0,
	WORKER1,
	ROLE_COUNT
};

enum fault {
	NO_FAULT,
	UNEVEN_SHARDS,
	LOCK_CYCLE,
	DEAD_FETCH,
	LOST_WAKEUP,
	MISSING_KERNEL,
	FAULT_COUNT,
};

enum {
	WORKER_COUNT = 2,
	FEATURE_COUNT = 4,
	BATCH_SIZE = 8,
	GOOD_STEPS = 200, /**< Before a fault begins. */
};

struct options {
	int32_t steps; /**< 0 to train until the loss converges. */
	int32_t pause_ms;
	const char *plugin;
	bool retry;
	enum fault fault;
};

/** One of the three processes. */
struct process {
	const struct options *options;
	const struct ex_member *members; /**< By role. */
	enum role role;
	int launcher; /**< A socket, which the launcher closes when the job is over. */
	struct ex_task *task;
};

/** Start the three processes and wait for them. Returns the exit status. */
int launch(const struct options *options);

/** Give the task its resources and its partition of each graph. */
bool build_model(const struct process *process, struct ex_error *error);

/** The work of a worker. It prints its own errors. */
bool train(const struct process *process);

/** Print a line on stderr. */
#define complain(format, ...)                                                                      \
	((void)fprintf(stderr, "graphtop-example: " format "\n", ##__VA_ARGS__))

#endif
