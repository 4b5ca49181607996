/* The wait graph: an edge leads from something that waits to something that could end the wait. */
#ifndef GT_GRAPH_H
#define GT_GRAPH_H
#include "inspector/analyze/graph/index.h"
#include "inspector/analyze/graph/ranks.h"

enum gt_vertex_kind {
	GT_VERTEX_CALL,	  /**< A thread inside the runtime's API. */
	GT_VERTEX_THREAD, /**< A thread's innermost activity: a system call, or computing. */
	GT_VERTEX_STEP,
	GT_VERTEX_NODE,
	GT_VERTEX_SUPPLY, /**< A resource that has too little in it, or a lock that is taken. */
	GT_VERTEX_SPACE,  /**< A resource that is full. */
	GT_VERTEX_POOL,
	GT_VERTEX_PROCESS,
	GT_VERTEX_ANY_THREAD, /**< Whichever thread of a process runs next. */
	GT_VERTEX_UNREAD,     /**< A process or task that the snapshot does not have. */
	GT_VERTEX_KINDS,
};

/** Members that make no sense for a kind are NULL. */
struct gt_vertex {
	enum gt_vertex_kind kind;
	const struct gt_process *process; /**< For UNREAD, the process that refers to it. */
	const struct gt_thread *thread;
	const struct gt_step *step;
	const struct gt_node *node; /**< For a resource, one of the nodes that wait for it. */
	const struct gt_resource *resource;
	const struct gt_member *member;
	const struct gt_host *host; /**< The host of an UNREAD member, if it is known. */
	bool is_absent;		    /**< Nothing listens at the address of an UNREAD member. */
	/** For an UNREAD process that is no member, the first pid that `thread` waits for. */
	int64_t pid;
	int64_t joined; /**< For a collective, how many members are in it. */
	/** Some of a step's nodes may have ended, or a group's members are unknown. */
	bool uncertain;
	/** The processes that are in a rank's collective or transfer. They share the array. */
	GPtrArray *waiters;
	bool has_conflict; /**< Another rank has begun another op in its place in the sequence. */

	GPtrArray *next; /**< What it waits for. Members of one collective share the array. */
	/** Indirect edges, which are followed only when `next` leads no further. */
	GPtrArray *also;
	/** Edges to what could end the wait, although nothing shows that it will. */
	GPtrArray *possible;

	bool is_on_cycle;  /**< Set by gt_cycles_mark(). */
	unsigned low_link; /**< For cycles.c. */
};

/** Vertices are made on demand and live as long as the graph, which borrows the snapshot. */
struct gt_graph {
	const struct gt_snapshot *snapshot;
	struct gt_index *index;
	struct gt_ranks *ranks;
	GPtrArray *collectives; /**< The first vertex that was expanded for each collective. */
	GHashTable *vertices[GT_VERTEX_KINDS];
	size_t edge_count; /**< Shared edges count once. */
};

struct gt_graph *gt_graph_new(const struct gt_snapshot *snapshot);
void gt_graph_free(struct gt_graph *graph);

/** Find or create the vertex that @p wanted describes. Its edges are NULL until it is expanded. */
struct gt_vertex *gt_graph_vertex(struct gt_graph *graph, struct gt_vertex wanted);

/**
 * Return the outermost call, step or node of @p thread that is deeper in its stack than @p depth,
 * or else the vertex of the thread itself.
 */
struct gt_vertex *gt_graph_thread(struct gt_graph *graph, const struct gt_process *process,
				  const struct gt_thread *thread, int64_t depth);

/** The process behind @p member of the cluster of @p process, or an UNREAD vertex. */
struct gt_vertex *gt_graph_member(struct gt_graph *graph, const struct gt_process *process,
				  const struct gt_member *member);

void gt_vertex_link(GPtrArray *edges, struct gt_vertex *to);

/** Give @p vertex the edges of @p first, which is another member's node in the same collective. */
void gt_vertex_share_edges(struct gt_vertex *vertex, const struct gt_vertex *first);

/** Whether @p vertex is a collective, a send or a receive of a rank. */
static inline bool gt_vertex_is_exchange(const struct gt_vertex *vertex)
{
	enum gt_action action =
		vertex->kind == GT_VERTEX_NODE ? vertex->node->action : GT_ACTION_COMPUTE;
	bool is_transfer =
		(action == GT_ACTION_SEND || action == GT_ACTION_RECEIVE) && !vertex->node->channel;
	return vertex->process->cluster && (action == GT_ACTION_COLLECTIVE || is_transfer);
}

/** A step that also awaits a later collective of the group cannot end before that one does. */
static inline bool gt_vertex_has_later_exchange(const struct gt_vertex *vertex)
{
	gt_each(struct gt_node, node, vertex->step->nodes)
		if (node->group == vertex->node->group && node->instance > vertex->node->instance)
			return true;
	return false;
}

#endif
