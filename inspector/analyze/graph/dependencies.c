#include "inspector/analyze/graph/dependencies.h"

#include "inspector/analyze/graph/cycles.h"
#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/limits.h"
#include "inspector/analyze/graph/roles.h"

static void reach(struct gt_dependencies *dependencies, struct gt_vertex *from, GPtrArray *edges,
		  GHashTable *walked)
{
	if (edges->len > 1 && !g_hash_table_add(walked, edges))
		return; // an earlier vertex shares this array of edges
	gt_each(struct gt_vertex, to, edges) {
		if (g_hash_table_contains(dependencies->previous, to))
			continue;
		g_hash_table_insert(dependencies->previous, to, from);
		if (to != dependencies->root)
			g_ptr_array_add(dependencies->vertices, to);
	}
}

static bool expand(struct gt_graph *graph, struct gt_vertex *vertex)
{
	if (!vertex->next && graph->edge_count > GT_MAX_WAIT_EDGES)
		return false;
	gt_graph_expand(graph, vertex);
	return true;
}

static bool add_possible(struct gt_dependencies *dependencies)
{
	g_autoptr(GHashTable) walked = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < dependencies->vertices->len; i++) {
		struct gt_vertex *vertex = dependencies->vertices->pdata[i];
		if (!expand(dependencies->graph, vertex))
			return false;
		if (i >= dependencies->needed) {
			reach(dependencies, vertex, vertex->next, walked);
			reach(dependencies, vertex, vertex->also, walked);
		}
		reach(dependencies, vertex, vertex->possible, walked);
	}
	return true;
}

/* Ends at the last thread that runs user code. Beyond it are only idle pool and queue threads. */
static const struct gt_vertex *find_end(const struct gt_dependencies *dependencies)
{
	const struct gt_vertex *last = dependencies->vertices->pdata[dependencies->needed - 1],
			       *thread = NULL;
	for (unsigned i = dependencies->needed; i-- > 0;) {
		const struct gt_vertex *vertex = dependencies->vertices->pdata[i];
		if (vertex->step || vertex->kind == GT_VERTEX_CALL)
			return thread ? thread : last;
		if (vertex->kind != GT_VERTEX_THREAD)
			continue;
		if (gt_thread_runs_user_code(vertex->thread) || !vertex->process->python)
			return vertex;
		thread = vertex;
	}
	return dependencies->root;
}

struct gt_dependencies *gt_dependencies_new(struct gt_graph *graph, struct gt_vertex *root)
{
	struct gt_dependencies *dependencies = gt_dependencies_until(graph, root, NULL);
	if (!dependencies)
		return NULL;
	gt_cycles_mark(root);
	dependencies->end = find_end(dependencies);
	if (add_possible(dependencies))
		return dependencies;
	gt_dependencies_free(dependencies);
	return NULL;
}

struct gt_dependencies *gt_dependencies_until(struct gt_graph *graph, struct gt_vertex *root,
					      const struct gt_vertex *goal)
{
	struct gt_dependencies *dependencies = g_new(struct gt_dependencies, 1);
	*dependencies = (struct gt_dependencies){ graph, root, .vertices = g_ptr_array_new(),
						  .previous = g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(dependencies->vertices, root);
	g_autoptr(GHashTable) walked = g_hash_table_new(NULL, NULL);
	// An indirect edge is taken only when the direct ones lead no further.
	for (unsigned direct = 0, indirect = 0; indirect < dependencies->vertices->len;) {
		bool has_direct = direct < dependencies->vertices->len;
		struct gt_vertex *vertex =
			dependencies->vertices->pdata[has_direct ? direct++ : indirect++];
		if (!expand(graph, vertex)) {
			gt_dependencies_free(dependencies);
			return NULL;
		}
		reach(dependencies, vertex, has_direct ? vertex->next : vertex->also, walked);
		if (goal && g_hash_table_contains(dependencies->previous, goal))
			break;
	}
	dependencies->needed = dependencies->vertices->len;
	dependencies->end = root;
	return dependencies;
}

void gt_dependencies_free(struct gt_dependencies *dependencies)
{
	if (!dependencies)
		return;
	g_ptr_array_unref(dependencies->vertices);
	g_hash_table_unref(dependencies->previous);
	g_free(dependencies);
}

bool gt_dependencies_has(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	return vertex == dependencies->root ||
	       g_hash_table_contains(dependencies->previous, vertex);
}

const struct gt_vertex *gt_dependencies_previous(const struct gt_dependencies *dependencies,
						 const struct gt_vertex *vertex)
{
	return vertex == dependencies->root ? NULL
					    : g_hash_table_lookup(dependencies->previous, vertex);
}

const struct gt_vertex *gt_dependencies_last_node(const struct gt_dependencies *dependencies,
						  const struct gt_vertex *vertex)
{
	while (vertex && vertex->kind != GT_VERTEX_NODE)
		vertex = gt_dependencies_previous(dependencies, vertex);
	return vertex;
}

GPtrArray *gt_dependencies_path(const struct gt_dependencies *dependencies,
				const struct gt_vertex *end)
{
	int length = 0;
	for (const struct gt_vertex *at = end; at; at = gt_dependencies_previous(dependencies, at))
		length++;
	GPtrArray *path = g_ptr_array_new();
	g_ptr_array_set_size(path, length);
	for (; end; end = gt_dependencies_previous(dependencies, end))
		path->pdata[--length] = (void *)end;
	return path;
}

GPtrArray *gt_dependencies_cycle(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *vertex)
{
	if (!vertex->is_on_cycle)
		return NULL;
	g_autoptr(gt_dependencies) onward =
		gt_dependencies_until(dependencies->graph, (struct gt_vertex *)vertex, vertex);
	return gt_dependencies_path(onward, g_hash_table_lookup(onward->previous, vertex));
}

struct gt_late_rank gt_dependencies_late_rank(const struct gt_dependencies *dependencies,
					      const struct gt_vertex *cause)
{
	const struct gt_vertex *late = NULL, *at = cause;
	for (; at && !gt_vertex_is_exchange(at); at = gt_dependencies_previous(dependencies, at))
		late = late && at->kind == GT_VERTEX_PROCESS && late->process == at->process ? late
											     : at;
	return (struct gt_late_rank){ late ? at : NULL, at ? late : NULL };
}
