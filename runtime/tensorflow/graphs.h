/* Describing an executor's graph, or a kernel that runs alone, the first time that it is met. */
#ifndef GT_PROBE_GRAPHS_H
#define GT_PROBE_GRAPHS_H
#include "graphtop/runtime.h"
#include "runtime/tensorflow/table.h"

/** The number of a kernel that is in a graph but is no node of it: the source and the sink. */
#define GT_NO_NODE UINT32_MAX

struct gt_probe_node {
	uint64_t kernel;
	uint32_t number;
	bool calls; /**< It runs other graphs. */
};

struct gt_probe_graph {
	struct gt_rt_graph *handle; /**< NULL if it could not be described. */
	uint64_t class; /**< The object's vtable, to notice a successor at its address. */
	unsigned shift;
	uint32_t mask;
	struct gt_probe_node nodes[]; /**< A hash table by kernel. */
};

/** These return NULL if the graph is not known and cannot be read. */
const struct gt_probe_graph *gt_graph_of_executor(uint64_t executor, const char *label);
const struct gt_probe_graph *gt_graph_of_kernel(uint64_t kernel);

static inline const struct gt_probe_node *gt_graph_find(const struct gt_probe_graph *graph,
							uint64_t kernel)
{
	for (uint32_t i = (uint32_t)(gt_scatter(kernel) >> graph->shift);;
	     i = (i + 1) & graph->mask)
		if (graph->nodes[i].kernel == kernel || !graph->nodes[i].kernel)
			return graph->nodes[i].kernel ? &graph->nodes[i] : NULL;
}

/** In a child of fork(). */
void gt_graphs_forget(void);

/* Hooks on the destructors. */
extern void (*gt_real_executor_end)(uint64_t executor), (*gt_real_kernel_end)(uint64_t kernel);
void gt_on_executor_end(uint64_t executor);
void gt_on_kernel_end(uint64_t kernel);

#endif
