#include "inspector/analyze/graph/edges.h"

void gt_graph_expand(struct gt_graph *graph, struct gt_vertex *vertex)
{
	static void (*const expanders[GT_VERTEX_KINDS])(struct gt_graph *, struct gt_vertex *) = {
		[GT_VERTEX_CALL] = gt_expand_call,
		[GT_VERTEX_THREAD] = gt_expand_thread,
		[GT_VERTEX_STEP] = gt_expand_step,
		[GT_VERTEX_NODE] = gt_expand_node,
		[GT_VERTEX_SUPPLY] = gt_expand_resource,
		[GT_VERTEX_SPACE] = gt_expand_resource,
		[GT_VERTEX_POOL] = gt_expand_pool,
		[GT_VERTEX_PROCESS] = gt_expand_process,
		[GT_VERTEX_ANY_THREAD] = gt_expand_any_thread,
	};
	if (vertex->next)
		return;
	const GPtrArray *own = vertex->next = g_ptr_array_new();
	vertex->also = g_ptr_array_new();
	const GPtrArray *possible = vertex->possible = g_ptr_array_new();
	if (expanders[vertex->kind])
		expanders[vertex->kind](graph, vertex);
	graph->edge_count += (vertex->next == own ? own->len : 0) + vertex->also->len +
			     (vertex->possible == possible ? possible->len : 0);
}
