#include "common/freestanding/tensorflow/graph.h"

#include <stdlib.h>
#include <string.h>

enum {
	LONGEST_ATTRIBUTE = 200, /**< Longer strings are serialised data rather than names. */
	MOST_ATTRIBUTES = 64,
};

void *gt_tf_graph_allocate(struct gt_tf_graph *graph, size_t count, size_t size)
{
	// Each allocation starts with a link to the one before.
	void **link = calloc(1, sizeof(max_align_t) + count * size);
	graph->lacks_memory |= !link;
	if (!link)
		return NULL;
	*link = graph->allocations;
	graph->allocations = link;
	return (max_align_t *)link + 1;
}

void gt_tf_graph_clear(struct gt_tf_graph *graph)
{
	for (void **link; (link = graph->allocations); free(link))
		graph->allocations = *link;
}

const char *gt_tf_graph_keep(struct gt_tf_graph *graph, const char *text, size_t length)
{
	char *copy = gt_tf_graph_allocate(graph, length + 1, 1);
	return copy ? memcpy(copy, text, length) : "";
}

struct attributes {
	struct gt_tf_graph *graph;
	struct gt_tf_attribute list[MOST_ATTRIBUTES];
	uint32_t count;
};

static void add_attribute(const char *name, const char *value, void *data)
{
	struct attributes *found = data;
	if (strlen(value) <= LONGEST_ATTRIBUTE && found->count < MOST_ATTRIBUTES)
		found->list[found->count++] = (struct gt_tf_attribute){
			gt_tf_graph_keep(found->graph, name, strlen(name)),
			gt_tf_graph_keep(found->graph, value, strlen(value))
		};
}

static int compare_attributes(const void *a, const void *b)
{
	return strcmp(((const struct gt_tf_attribute *)a)->name,
		      ((const struct gt_tf_attribute *)b)->name);
}

void gt_tf_node_read_attributes(struct gt_tf_graph *graph, struct gt_tf_node *node)
{
	if (node->attributes)
		return;
	struct attributes found = { graph, .count = 0 };
	struct gt_tf_node_def def;
	if (gt_tf_kernel_node_def(graph->peek, graph->layout, node->kernel, &def))
		gt_tf_kernel_attributes(graph->peek, graph->layout, def.address, add_attribute,
					&found);
	qsort(found.list, found.count, sizeof *found.list, compare_attributes);
	node->attributes = gt_tf_graph_allocate(graph, found.count, sizeof *found.list);
	if (node->attributes) {
		memcpy(node->attributes, found.list, found.count * sizeof *found.list);
		node->attribute_count = found.count;
	}
}

const char *gt_tf_node_attribute(struct gt_tf_graph *graph, struct gt_tf_node *node,
				 const char *name)
{
	gt_tf_node_read_attributes(graph, node);
	for (uint32_t i = 0; i < node->attribute_count; i++)
		if (strcmp(node->attributes[i].name, name) == 0)
			return node->attributes[i].value;
	return NULL;
}
