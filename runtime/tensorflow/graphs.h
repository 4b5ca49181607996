/* Describing an executor's graph, or a kernel that runs alone, the first time that it is met. */
#ifndef GT_PROBE_GRAPHS_H
#define GT_PROBE_GRAPHS_H
#include "graphtop/runtime.h"
#include "runtime/tensorflow/table.h"

struct gt_probe_node {
	uint64_t kernel;
	uint32_t successor; /**< The index of the node that last came after it on a thread. */
	bool calls;	    /**< It runs other graphs. */
	bool is_reported;   /**< The source and the sink, which come last, are not. */
};

struct gt_probe_graph {
	struct gt_rt_graph *handle; /**< NULL if it could not be described. */
	uint64_t class; /**< The object's vtable, to notice a successor at its address. */
	unsigned shift;
	uint32_t mask;
	uint32_t *by_kernel; /**< A hash table of indices, counted from 1. */
	struct gt_probe_node nodes[];
};

/** These return NULL if the graph is not known and cannot be read. */
struct gt_probe_graph *gt_graph_of_executor(uint64_t executor, const char *label);
struct gt_probe_graph *gt_graph_of_kernel(uint64_t kernel);

struct gt_probe_node *gt_graph_find(struct gt_probe_graph *graph, uint64_t kernel);

/** In a child of fork(). */
void gt_graphs_forget(void);

/* Hooks on the destructors. */
extern void (*gt_real_executor_end)(uint64_t executor), (*gt_real_kernel_end)(uint64_t kernel);
void gt_on_executor_end(uint64_t executor);
void gt_on_kernel_end(uint64_t kernel);

#endif
