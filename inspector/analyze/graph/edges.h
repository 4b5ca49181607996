/* The edges of the wait graph: what each kind of vertex waits for. */
#ifndef GT_EDGES_H
#define GT_EDGES_H
#include "inspector/analyze/graph/graph.h"

/** Fill in the edges of @p vertex, unless that has been done. */
void gt_graph_expand(struct gt_graph *graph, struct gt_vertex *vertex);

/* gt_graph_expand() calls these, according to the kind of the vertex. */
void gt_expand_call(struct gt_graph *graph, struct gt_vertex *call);
void gt_expand_thread(struct gt_graph *graph, struct gt_vertex *wait);
void gt_expand_process(struct gt_graph *graph, struct gt_vertex *vertex);
void gt_expand_any_thread(struct gt_graph *graph, struct gt_vertex *any);
void gt_expand_step(struct gt_graph *graph, struct gt_vertex *vertex);
void gt_expand_node(struct gt_graph *graph, struct gt_vertex *vertex);
void gt_expand_pool(struct gt_graph *graph, struct gt_vertex *vertex);
void gt_expand_resource(struct gt_graph *graph, struct gt_vertex *vertex);
void gt_expand_collective(struct gt_graph *graph, struct gt_vertex *vertex);
void gt_expand_exchange(struct gt_graph *graph, struct gt_vertex *vertex);

/** Link to the running nodes that keep @p node, which has not run yet, from running. */
void gt_graph_link_blockers(struct gt_graph *graph, GPtrArray *edges,
			    const struct gt_process *process, const struct gt_step *step,
			    const struct gt_node *node);

/** Link to the steps of @p process for which no waiter was found. */
void gt_graph_link_unclaimed_steps(struct gt_graph *graph, GPtrArray *edges,
				   const struct gt_process *process);

static inline struct gt_vertex *
gt_graph_step(struct gt_graph *graph, const struct gt_process *process, const struct gt_step *step)
{
	return gt_graph_vertex(
		graph,
		(struct gt_vertex){ .kind = GT_VERTEX_STEP, .process = process, .step = step });
}

static inline struct gt_vertex *gt_graph_node(struct gt_graph *graph,
					      const struct gt_process *process,
					      const struct gt_step *step,
					      const struct gt_node *node)
{
	return gt_graph_vertex(graph, (struct gt_vertex){ .kind = GT_VERTEX_NODE,
							  .process = process,
							  .step = step,
							  .node = node });
}

#endif
