/* A graph: its edges, its kernels, and the description of both that graphtop gets. */
#ifndef EX_GRAPH_H
#define EX_GRAPH_H
#include <pthread.h>

#include "runtime/executor/registry.h"

/** The strings are borrowed for the life of the graph. */
struct ex_graph_def {
	const char *label;
	/** The task that has the other partition, under the same label. NULL if there is none. */
	const char *peer;
	const struct ex_node_def *nodes;
	uint32_t node_count;
};

struct ex_edge {
	uint32_t from, to;
	int32_t port;		    /**< An output of `from`, or GT_RT_CONTROL. */
	uint32_t position;	    /**< Among the inputs of `to`. */
	const struct ex_edge *next; /**< The next edge out of `from`. */
};

struct ex_node {
	struct ex_node_def def;
	struct ex_edge inputs[EX_MAX_INPUTS];
	uint32_t input_count, data_input_count;
	const struct ex_edge *consumers;
	const struct ex_kernel *kernel;
	struct ex_resource *resource;
};

/** What a graph needs of the task that runs it. */
struct ex_device {
	const char *name;
	const char *pool_name;
	struct ex_pool *pool;
	struct ex_registry registry;
	struct ex_resource *resources;
};

/** Constant once it is prepared, so any number of steps may run it at once. */
struct ex_graph {
	struct ex_graph *next;
	const char *label, *peer;
	const struct ex_device *device;
	pthread_mutex_t lock;
	bool prepared;
	struct gt_rt_graph *trace;
	uint32_t node_count;
	struct ex_node nodes[];
};

struct ex_graph *ex_graph_new(const struct ex_graph_def *def, const struct ex_device *device,
			      struct ex_error *error);
void ex_graph_free(struct ex_graph *graph);

/** Find each node's kernel and resource, unless that has been done. Thread-safe. */
bool ex_graph_prepare(struct ex_graph *graph, struct ex_error *error);

#endif
