#include "inspector/analyze/graph/graph.h"

static void vertex_free(void *data)
{
	struct gt_vertex *vertex = data;
	g_clear_pointer(&vertex->next, g_ptr_array_unref);
	g_clear_pointer(&vertex->also, g_ptr_array_unref);
	g_clear_pointer(&vertex->possible, g_ptr_array_unref);
	g_clear_pointer(&vertex->waiters, g_ptr_array_unref);
	g_free(vertex);
}

struct gt_graph *gt_graph_new(const struct gt_snapshot *snapshot)
{
	struct gt_graph *graph = g_new0(struct gt_graph, 1);
	graph->snapshot = snapshot;
	graph->index = gt_index_new(snapshot);
	graph->ranks = gt_ranks_new(snapshot);
	graph->collectives = g_ptr_array_new();
	for (int kind = 0; kind < GT_VERTEX_KINDS; kind++)
		graph->vertices[kind] = g_hash_table_new_full(NULL, NULL, NULL, vertex_free);
	return graph;
}

void gt_graph_free(struct gt_graph *graph)
{
	if (!graph)
		return;
	gt_index_free(graph->index);
	gt_ranks_free(graph->ranks);
	g_ptr_array_unref(graph->collectives);
	for (int kind = 0; kind < GT_VERTEX_KINDS; kind++)
		g_hash_table_unref(graph->vertices[kind]);
	g_free(graph);
}

static const void *identity_of(const struct gt_vertex *vertex)
{
	switch (vertex->kind) {
	case GT_VERTEX_CALL:
	case GT_VERTEX_THREAD:
		return vertex->thread;
	case GT_VERTEX_STEP:
	case GT_VERTEX_POOL:
		return vertex->step;
	case GT_VERTEX_NODE:
		return vertex->node;
	case GT_VERTEX_SUPPLY:
	case GT_VERTEX_SPACE:
		return vertex->resource;
	case GT_VERTEX_UNREAD:
		return vertex->member ? (const void *)vertex->member : vertex->thread;
	default:
		return vertex->process;
	}
}

struct gt_vertex *gt_graph_vertex(struct gt_graph *graph, struct gt_vertex wanted)
{
	struct gt_vertex *vertex =
		g_hash_table_lookup(graph->vertices[wanted.kind], identity_of(&wanted));
	if (!vertex) {
		vertex = g_memdup2(&wanted, sizeof wanted);
		g_hash_table_insert(graph->vertices[wanted.kind], (void *)identity_of(&wanted),
				    vertex);
	}
	return vertex;
}

static void consider(struct gt_vertex *best, int64_t *best_depth, int64_t after,
		     struct gt_vertex candidate, int64_t depth)
{
	if (depth > after && depth < *best_depth) {
		*best = candidate;
		*best_depth = depth;
	}
}

struct gt_vertex *gt_graph_thread(struct gt_graph *graph, const struct gt_process *process,
				  const struct gt_thread *thread, int64_t depth)
{
	struct gt_vertex best = { .kind = GT_VERTEX_THREAD, .process = process, .thread = thread };
	int64_t best_depth = INT64_MAX;
	if (thread->entry)
		consider(&best, &best_depth, depth,
			 (struct gt_vertex){
				 .kind = GT_VERTEX_CALL, .process = process, .thread = thread },
			 MAX(thread->entry_depth, 0));
	gt_each(struct gt_step, step, process->steps) {
		struct gt_vertex candidate = { .kind = GT_VERTEX_STEP,
					       .process = process,
					       .step = step };
		if (step->caller == thread->tid)
			consider(&best, &best_depth, depth, candidate, step->caller_depth);
		candidate.kind = GT_VERTEX_NODE;
		gt_each(struct gt_node, node, step->nodes) {
			candidate.node = node;
			if (node->tid == thread->tid)
				consider(&best, &best_depth, depth, candidate, node->depth);
		}
	}
	return gt_graph_vertex(graph, best);
}

struct gt_vertex *gt_graph_member(struct gt_graph *graph, const struct gt_process *process,
				  const struct gt_member *member)
{
	const struct gt_process *peer = gt_index_process(graph->index, process, member);
	if (peer)
		return gt_graph_vertex(
			graph, (struct gt_vertex){ .kind = GT_VERTEX_PROCESS, .process = peer });
	struct gt_vertex *known = g_hash_table_lookup(graph->vertices[GT_VERTEX_UNREAD], member);
	if (known)
		return known;
	const struct gt_host *host = gt_index_host(graph->index, member);
	return gt_graph_vertex(
		graph, (struct gt_vertex){ .kind = GT_VERTEX_UNREAD,
					   .process = process,
					   .member = member,
					   .host = host,
					   .is_absent = gt_member_is_absent(member, host) });
}

void gt_vertex_link(GPtrArray *edges, struct gt_vertex *to)
{
	if (!gt_contains(edges, to))
		g_ptr_array_add(edges, to);
}

void gt_vertex_share_edges(struct gt_vertex *vertex, const struct gt_vertex *first)
{
	g_ptr_array_unref(vertex->next);
	g_ptr_array_unref(vertex->possible);
	vertex->next = g_ptr_array_ref(first->next);
	vertex->possible = g_ptr_array_ref(first->possible);
	vertex->waiters = first->waiters ? g_ptr_array_ref(first->waiters) : NULL;
	vertex->joined = first->joined;
	vertex->uncertain = first->uncertain;
	vertex->has_conflict = first->has_conflict;
}
