/* Everything that one wait depends on, and the shortest path to each of those vertices. */
#ifndef GT_GRAPH_DEPENDENCIES_H
#define GT_GRAPH_DEPENDENCIES_H
#include "inspector/analyze/graph/graph.h"

struct gt_dependencies {
	struct gt_graph *graph;
	struct gt_vertex *root;
	GPtrArray *vertices; /**< Nearest first, starting with the root. */
	unsigned needed; /**< The first `needed` vertices are reached without a `possible` edge. */
	const struct gt_vertex *end; /**< The last needed vertex that matters to the user. */
	/** Maps each vertex to its predecessor. The root has one only if it is on a cycle. */
	GHashTable *previous;
};

/** Returns NULL if the graph would grow past GT_MAX_WAIT_EDGES. */
struct gt_dependencies *gt_dependencies_new(struct gt_graph *graph, struct gt_vertex *root);

/** Follow only the needed edges from @p root, and stop on reaching @p goal, which may be NULL. */
struct gt_dependencies *gt_dependencies_until(struct gt_graph *graph, struct gt_vertex *root,
					      const struct gt_vertex *goal);
void gt_dependencies_free(struct gt_dependencies *dependencies);
typedef struct gt_dependencies gt_dependencies;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_dependencies, gt_dependencies_free)

bool gt_dependencies_has(const struct gt_dependencies *dependencies,
			 const struct gt_vertex *vertex);

/** The vertex before @p vertex on the way from the root; NULL for the root. */
const struct gt_vertex *gt_dependencies_previous(const struct gt_dependencies *dependencies,
						 const struct gt_vertex *vertex);

/** The last node on the way to @p vertex, if any. */
const struct gt_vertex *gt_dependencies_last_node(const struct gt_dependencies *dependencies,
						  const struct gt_vertex *vertex);

/** The path from the root to @p end, both included. The array borrows the vertices. */
GPtrArray *gt_dependencies_path(const struct gt_dependencies *dependencies,
				const struct gt_vertex *end);

/** The shortest cycle through @p vertex, starting with it, or NULL. */
GPtrArray *gt_dependencies_cycle(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *vertex);

/** How the way to a cause leaves the last collective or transfer on it. */
struct gt_late_rank {
	const struct gt_vertex *exchange; /**< NULL if the way passes through none. */
	/** The thread or call in the rank that it waits for, or else that rank. */
	const struct gt_vertex *late;
};

struct gt_late_rank gt_dependencies_late_rank(const struct gt_dependencies *dependencies,
					      const struct gt_vertex *cause);

#endif
