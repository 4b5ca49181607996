/* Describing an executor's graph, or a kernel that runs alone, the first time that it is met. */
#ifndef GT_TFPROBE_GRAPHS_H
#define GT_TFPROBE_GRAPHS_H
#include "graphtop/runtime.h"
#include "runtime/tensorflow/table.h"

struct gt_tfprobe_node {
	uint64_t kernel;
	uint32_t successor; /**< The index of the node that last came after it on a thread. */
	bool calls;	    /**< The node runs other graphs. */
	bool is_reported;   /**< False for the source and the sink, which come last. */
};

struct gt_tfprobe_graph {
	struct gt_rt_graph *handle; /**< NULL if it could not be described. */
	/** The object's vtable, to notice when another object reuses its address. */
	uint64_t class;
	unsigned shift;
	uint32_t mask;
	uint32_t *by_kernel; /**< A hash table of indices, counted from 1. */
	struct gt_tfprobe_node nodes[];
};

/** These return NULL if the graph is not known and cannot be read. */
struct gt_tfprobe_graph *gt_tfprobe_graph_of_executor(uint64_t executor, const char *label);
struct gt_tfprobe_graph *gt_tfprobe_graph_of_kernel(uint64_t kernel);

struct gt_tfprobe_node *gt_tfprobe_graph_find(struct gt_tfprobe_graph *graph, uint64_t kernel);

/** Call this in a child of fork(), where another thread may have left the lock held. */
void gt_tfprobe_graphs_after_fork(void);

/* Hooks on the destructors. */
extern void (*gt_tfprobe_real_executor_end)(uint64_t executor),
	(*gt_tfprobe_real_kernel_end)(uint64_t kernel);
void gt_tfprobe_on_executor_end(uint64_t executor);
void gt_tfprobe_on_kernel_end(uint64_t kernel);

#endif
