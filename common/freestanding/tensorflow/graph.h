/* An executor's graph in runtime-neutral terms, for the probe and for reading from outside. */
#ifndef GT_TF_GRAPH_H
#define GT_TF_GRAPH_H
#include "common/freestanding/tensorflow/kernel.h"
#include "common/freestanding/tensorflow/ops.h"

struct gt_tf_input {
	uint32_t node;
	int32_t port; /**< -1 for a control input. */
};

struct gt_tf_attribute {
	const char *name, *value;
};

/** Strings are NULL where they do not apply. */
struct gt_tf_node {
	uint64_t kernel;
	const char *name, *op;
	const struct gt_tf_op *meaning;
	struct gt_tf_input *inputs; /**< Data inputs in order, then control inputs. */
	uint32_t input_count;
	uint32_t attribute_count;
	struct gt_tf_attribute
		*attributes; /**< Sorted. Read for nodes that do more than compute. */
	const char *resource;
	/** If `resource` is NULL: the index of the argument that holds its handle. */
	const char *resource_argument;
	const char *channel, *peer, *loop;
	uint32_t item, first_input; /**< Its places in the executor's lists of nodes and inputs. */
};

/** Set `peek` and `layout`, and zero the rest. The graph owns its nodes and their strings. */
struct gt_tf_graph {
	const struct gt_peek *peek;
	struct gt_tf_kernel_layout *layout;
	struct gt_tf_node *nodes; /**< Without the source and the sink. */
	uint32_t node_count;
	uint32_t item_count; /**< In the executor's list, which has holes. */
	uint64_t source_and_sink[2];
	void *allocations;
	bool lacks_memory;
};

bool gt_tf_graph_of_executor(struct gt_tf_graph *graph, uint64_t executor);

/** A graph of one node, for a kernel that runs outside any executor. */
bool gt_tf_graph_of_kernel(struct gt_tf_graph *graph, uint64_t kernel);
void gt_tf_graph_clear(struct gt_tf_graph *graph);

/** Zeroed memory that lives as long as @p graph, or NULL. */
void *gt_tf_graph_allocate(struct gt_tf_graph *graph, size_t count, size_t size);
const char *gt_tf_graph_keep(struct gt_tf_graph *graph, const char *text, size_t length);

/** Fill in the node's attributes, unless that has been done. */
void gt_tf_node_read_attributes(struct gt_tf_graph *graph, struct gt_tf_node *node);

/** The value of the node's attribute @p name, or NULL. */
const char *gt_tf_node_attribute(struct gt_tf_graph *graph, struct gt_tf_node *node,
				 const char *name);

/** Fill in resources, channels and loops. The functions that read a graph call this. */
void gt_tf_graph_explain(struct gt_tf_graph *graph);

#endif
