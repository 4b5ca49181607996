#include "inspector/analyze/trail.h"

#include "inspector/analyze/cycles.h"
#include "inspector/analyze/edges.h"
#include "inspector/analyze/limits.h"
#include "inspector/analyze/work.h"

static void reach(struct gt_trail *trail, struct gt_vertex *from, GPtrArray *edges,
		  GHashTable *walked)
{
	if (edges->len > 1 && !g_hash_table_add(walked, edges))
		return; // they are shared with a vertex that came earlier
	gt_each(struct gt_vertex, to, edges) {
		if (g_hash_table_contains(trail->previous, to))
			continue;
		g_hash_table_insert(trail->previous, to, from);
		if (to != trail->root)
			g_ptr_array_add(trail->vertices, to);
	}
}

static bool expand(struct gt_graph *graph, struct gt_vertex *vertex)
{
	if (!vertex->next && graph->edge_count > GT_MAX_WAIT_EDGES)
		return false;
	gt_graph_expand(graph, vertex);
	return true;
}

static bool add_possible(struct gt_trail *trail)
{
	g_autoptr(GHashTable) walked = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < trail->vertices->len; i++) {
		struct gt_vertex *vertex = trail->vertices->pdata[i];
		if (!expand(trail->graph, vertex))
			return false;
		if (i >= trail->needed) {
			reach(trail, vertex, vertex->next, walked);
			reach(trail, vertex, vertex->also, walked);
		}
		reach(trail, vertex, vertex->possible, walked);
	}
	return true;
}

/* Past the last of the user's threads lie only the idle helpers of pools and queues. */
static const struct gt_vertex *find_end(const struct gt_trail *trail)
{
	const struct gt_vertex *last = trail->vertices->pdata[trail->needed - 1], *thread = NULL;
	for (unsigned i = trail->needed; i-- > 0;) {
		const struct gt_vertex *vertex = trail->vertices->pdata[i];
		if (vertex->step || vertex->kind == GT_VERTEX_CALL)
			return thread ? thread : last;
		if (vertex->kind != GT_VERTEX_THREAD)
			continue;
		if (gt_thread_runs_user_code(vertex->thread) || !vertex->process->python)
			return vertex;
		thread = vertex;
	}
	return trail->root;
}

struct gt_trail *gt_trail_new(struct gt_graph *graph, struct gt_vertex *root)
{
	struct gt_trail *trail = gt_trail_until(graph, root, NULL);
	if (!trail)
		return NULL;
	gt_cycles_mark(root);
	trail->end = find_end(trail);
	if (add_possible(trail))
		return trail;
	gt_trail_free(trail);
	return NULL;
}

struct gt_trail *gt_trail_until(struct gt_graph *graph, struct gt_vertex *root,
				const struct gt_vertex *goal)
{
	struct gt_trail *trail = g_new(struct gt_trail, 1);
	*trail = (struct gt_trail){ graph, root, .vertices = g_ptr_array_new(),
				    .previous = g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(trail->vertices, root);
	g_autoptr(GHashTable) walked = g_hash_table_new(NULL, NULL);
	// An indirect edge is taken only when the direct ones lead no further.
	for (unsigned direct = 0, indirect = 0; indirect < trail->vertices->len;) {
		bool has_direct = direct < trail->vertices->len;
		struct gt_vertex *vertex =
			trail->vertices->pdata[has_direct ? direct++ : indirect++];
		if (!expand(graph, vertex)) {
			gt_trail_free(trail);
			return NULL;
		}
		reach(trail, vertex, has_direct ? vertex->next : vertex->also, walked);
		if (goal && g_hash_table_contains(trail->previous, goal))
			break;
	}
	trail->needed = trail->vertices->len;
	trail->end = root;
	return trail;
}

void gt_trail_free(struct gt_trail *trail)
{
	if (!trail)
		return;
	g_ptr_array_unref(trail->vertices);
	g_hash_table_unref(trail->previous);
	g_free(trail);
}

bool gt_trail_has(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	return vertex == trail->root || g_hash_table_contains(trail->previous, vertex);
}

const struct gt_vertex *gt_trail_previous(const struct gt_trail *trail,
					  const struct gt_vertex *vertex)
{
	return vertex == trail->root ? NULL : g_hash_table_lookup(trail->previous, vertex);
}

const struct gt_vertex *gt_trail_last_node(const struct gt_trail *trail,
					   const struct gt_vertex *vertex)
{
	while (vertex && vertex->kind != GT_VERTEX_NODE)
		vertex = gt_trail_previous(trail, vertex);
	return vertex;
}

GPtrArray *gt_trail_path(const struct gt_trail *trail, const struct gt_vertex *end)
{
	int length = 0;
	for (const struct gt_vertex *at = end; at; at = gt_trail_previous(trail, at))
		length++;
	GPtrArray *path = g_ptr_array_new();
	g_ptr_array_set_size(path, length);
	for (; end; end = gt_trail_previous(trail, end))
		path->pdata[--length] = (void *)end;
	return path;
}

GPtrArray *gt_trail_cycle(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	if (!vertex->is_on_cycle)
		return NULL;
	g_autoptr(gt_trail) onward =
		gt_trail_until(trail->graph, (struct gt_vertex *)vertex, vertex);
	return gt_trail_path(onward, g_hash_table_lookup(onward->previous, vertex));
}
