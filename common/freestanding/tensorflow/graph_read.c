/* Reading the nodes and edges of a graph out of an executor or a kernel. */
#include <stdlib.h>
#include <string.h>

#include "common/freestanding/tensorflow/graph.h"
#include "common/freestanding/tensorflow/view.h"

#define NO_NODE UINT32_MAX

static uint32_t add_node(struct gt_tf_graph *graph, uint64_t kernel)
{
	struct gt_tf_node_def def;
	if (!kernel || !gt_tf_kernel_node_def(graph->peek, graph->layout, kernel, &def))
		return NO_NODE;
	bool is_sink = strcmp(def.name.text, "_SINK") == 0;
	if (is_sink || strcmp(def.name.text, "_SOURCE") == 0) {
		graph->source_and_sink[is_sink] = kernel;
		return NO_NODE;
	}
	graph->nodes[graph->node_count] =
		(struct gt_tf_node){ kernel,
				     gt_tf_graph_keep(graph, def.name.text, strlen(def.name.text)),
				     gt_tf_graph_keep(graph, def.op.text, strlen(def.op.text)),
				     .meaning = gt_tf_op_of(def.op.text) };
	return graph->node_count++;
}

static int compare_edges(const void *a, const void *b)
{
	const struct gt_tf_edge *left = a, *right = b;
	if (left->destination != right->destination)
		return left->destination < right->destination ? -1 : 1;
	// As unsigned numbers, the slots of control edges come last.
	if (left->slot != right->slot)
		return (uint32_t)left->slot < (uint32_t)right->slot ? -1 : 1;
	return (left->source > right->source) - (left->source < right->source);
}

static bool add_inputs(struct gt_tf_graph *graph, const struct gt_tf_view *view,
		       const uint32_t *node_of_item)
{
	struct gt_tf_edge *edges = gt_tf_graph_allocate(graph, view->edge_count, sizeof *edges);
	struct gt_tf_input *next = gt_tf_graph_allocate(graph, view->edge_count, sizeof *next);
	if (!edges || !next || !gt_tf_view_edges(view, edges))
		return false;
	qsort(edges, view->edge_count, sizeof *edges, compare_edges);
	for (const struct gt_tf_edge *edge = edges; edge < edges + view->edge_count; edge++) {
		uint32_t source = node_of_item[edge->source],
			 index = node_of_item[edge->destination];
		if (source == NO_NODE || index == NO_NODE)
			continue;
		struct gt_tf_node *node = &graph->nodes[index];
		if (!node->input_count++)
			node->inputs = next;
		*next++ = (struct gt_tf_input){ source, edge->port };
	}
	return true;
}

bool gt_tf_graph_of_executor(struct gt_tf_graph *graph, uint64_t executor)
{
	struct gt_tf_view view;
	if (!gt_tf_view_open(graph->peek, executor, &view))
		return false;
	graph->item_count = view.item_count;
	uint32_t *node_of_item = gt_tf_graph_allocate(graph, view.item_count, sizeof *node_of_item);
	graph->nodes = gt_tf_graph_allocate(graph, view.item_count, sizeof *graph->nodes);
	if (!node_of_item || !graph->nodes)
		return false;
	for (uint32_t item = 0; item < view.item_count; item++) {
		uint32_t index = node_of_item[item] =
			add_node(graph, gt_tf_view_kernel(&view, item));
		if (index != NO_NODE) {
			graph->nodes[index].item = item;
			graph->nodes[index].first_input = gt_tf_view_first_input(&view, item);
		}
	}
	if (!graph->source_and_sink[0] || !add_inputs(graph, &view, node_of_item))
		return false;
	gt_tf_graph_explain(graph);
	return !graph->lacks_memory;
}

bool gt_tf_graph_of_kernel(struct gt_tf_graph *graph, uint64_t kernel)
{
	graph->nodes = gt_tf_graph_allocate(graph, 1, sizeof *graph->nodes);
	if (!graph->nodes || !gt_tf_is_kernel(graph->peek, kernel) ||
	    add_node(graph, kernel) == NO_NODE)
		return false;
	gt_tf_graph_explain(graph);
	return !graph->lacks_memory;
}
