/* Which resource, channel and loop each node of a graph belongs to. */
#include <string.h>

#include "common/freestanding/glob.h"
#include "common/freestanding/tensorflow/cluster.h"
#include "common/freestanding/tensorflow/graph.h"

enum {
	MOST_HANDLE_HOPS = 64
};

/* A resource is named by its shared_name, or else by the node that creates it. */
static void find_resource(struct gt_tf_graph *graph, struct gt_tf_node *user)
{
	struct gt_tf_node *node = user;
	for (int hop = 0; hop < MOST_HANDLE_HOPS; hop++) {
		const char *shared = gt_tf_node_attribute(graph, node, "shared_name");
		if (shared && *shared)
			user->resource = shared;
		else if (strcmp(node->op, "_Arg") == 0)
			user->resource_argument = gt_tf_node_attribute(graph, node, "index");
		else if (node->meaning->resource == GT_RESOURCE_STAGING_AREA ||
			 GT_MATCHES(node->op, "*Queue", "*QueueV2", "*Accumulator", "Barrier",
				    "MutexV2"))
			user->resource = node->name;
		if (user->resource || !node->input_count ||
		    (hop > 0 &&
		     !GT_MATCHES(node->op, "*Identity", "*Enter", "*Switch", "MutexLock")))
			return;
		node = &graph->nodes[node->inputs->node];
	}
}

static void find_channel(struct gt_tf_graph *graph, struct gt_tf_node *node)
{
	const char *device = gt_tf_node_attribute(
		graph, node,
		node->meaning->action == GT_ACTION_SEND ? "recv_device" : "send_device");
	size_t task_length = gt_tf_task_length(device);
	node->channel = gt_tf_node_attribute(graph, node, "tensor_name");
	node->peer = task_length ? gt_tf_graph_keep(graph, device, task_length) : NULL;
}

static const char *loop_entered_by(struct gt_tf_graph *graph, struct gt_tf_node *node)
{
	const char *frame = GT_MATCHES(node->op, "Enter", "RefEnter")
				    ? gt_tf_node_attribute(graph, node, "frame_name")
				    : NULL;
	if (!GT_MATCHES(frame, "*/while_context"))
		return frame;
	return gt_tf_graph_keep(graph, frame, strlen(frame) - strlen("/while_context"));
}

/* The consumers of each node, as a linked list of edges. Edges are numbered from 1. */
struct consumers {
	uint32_t *first, *next, *node;
};

static bool index_consumers(struct gt_tf_graph *graph, struct consumers *ret)
{
	uint32_t edges = 1;
	for (uint32_t i = 0; i < graph->node_count; i++)
		edges += graph->nodes[i].input_count;
	ret->first = gt_tf_graph_allocate(graph, graph->node_count, sizeof(uint32_t));
	ret->next = gt_tf_graph_allocate(graph, edges, sizeof(uint32_t));
	ret->node = gt_tf_graph_allocate(graph, edges, sizeof(uint32_t));
	if (graph->lacks_memory)
		return false;
	for (uint32_t i = 0, edge = 1; i < graph->node_count; i++)
		for (uint32_t slot = 0; slot < graph->nodes[i].input_count; slot++, edge++) {
			uint32_t *first = &ret->first[graph->nodes[i].inputs[slot].node];
			ret->node[edge] = i;
			ret->next[edge] = *first;
			*first = edge;
		}
	return true;
}

struct frame {
	const char *name;
	const struct frame *outer;
};

/* An Enter's outputs are one loop further in than itself, and an Exit's one further out. */
static const struct frame *frame_after(struct gt_tf_graph *graph, struct gt_tf_node *node,
				       const struct frame *own)
{
	const char *entered = loop_entered_by(graph, node);
	struct frame *inner = entered ? gt_tf_graph_allocate(graph, 1, sizeof *inner) : NULL;
	if (inner) {
		*inner = (struct frame){ entered, own };
		return inner;
	}
	return own->outer && GT_MATCHES(node->op, "Exit", "RefExit") ? own->outer : own;
}

static void find_loops(struct gt_tf_graph *graph)
{
	static const struct frame outermost = { 0 };
	struct consumers consumers;
	const struct frame **frames =
		gt_tf_graph_allocate(graph, graph->node_count, sizeof(void *));
	uint32_t *queue = gt_tf_graph_allocate(graph, graph->node_count, sizeof *queue), queued = 0;
	if (!index_consumers(graph, &consumers))
		return;
	for (uint32_t i = 0; i < graph->node_count; i++)
		if (!graph->nodes[i].input_count) {
			frames[i] = &outermost;
			queue[queued++] = i;
		}
	for (uint32_t done = 0; done < queued; done++) {
		uint32_t index = queue[done];
		const struct frame *after = frame_after(graph, &graph->nodes[index], frames[index]);
		graph->nodes[index].loop = frames[index]->name;
		for (uint32_t edge = consumers.first[index]; edge; edge = consumers.next[edge])
			if (!frames[consumers.node[edge]]) {
				frames[consumers.node[edge]] = after;
				queue[queued++] = consumers.node[edge];
			}
	}
}

void gt_tf_graph_explain(struct gt_tf_graph *graph)
{
	for (struct gt_tf_node *node = graph->nodes; node < graph->nodes + graph->node_count;
	     node++) {
		enum gt_action action = node->meaning->action;
		if (gt_action_uses_resource(action))
			find_resource(graph, node);
		else if (action == GT_ACTION_SEND || action == GT_ACTION_RECEIVE)
			find_channel(graph, node);
		else if (action == GT_ACTION_CALL || action == GT_ACTION_COLLECTIVE)
			gt_tf_node_read_attributes(graph, node);
	}
	find_loops(graph);
}
