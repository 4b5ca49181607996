/*
 * An executor's GraphView: {node count, offsets, space}. Edges are taken from its NodeItems
 * because the inputs in a NodeDef go stale when the optimiser rewires the graph.
 */
#ifndef GT_TF_VIEW_H
#define GT_TF_VIEW_H
#include "common/freestanding/layout/peek.h"

struct gt_tf_view {
	const struct gt_peek *peek;
	uint32_t item_count;
	uint64_t offsets, space;
	uint64_t ports, counts, edges; /**< Within a NodeItem. */
	bool inputs_are_global;	       /**< 2.x numbers the inputs of all nodes in one sequence. */
	uint32_t edge_count;
};

struct gt_tf_edge {
	uint32_t source, destination; /**< Item numbers. */
	int32_t port, slot;	      /**< Both are -1 for a control edge. */
};

/** Find the view and learn its layout. */
bool gt_tf_view_open(const struct gt_peek *peek, uint64_t executor, struct gt_tf_view *ret);

/** The address of the item's kernel, or 0 if the item is a hole in the list. */
uint64_t gt_tf_view_kernel(const struct gt_tf_view *view, uint32_t item);

/** The index of the item's first input in the executor's list of all inputs. */
uint32_t gt_tf_view_first_input(const struct gt_tf_view *view, uint32_t item);

/**
 * Fill @p edges, which has room for `edge_count`. Fails if the memory has changed since the view
 * was opened.
 */
bool gt_tf_view_edges(const struct gt_tf_view *view, struct gt_tf_edge *edges);

#endif
