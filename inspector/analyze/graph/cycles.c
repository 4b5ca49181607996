/* Tarjan's strongly connected components, without recursion: a chain of waits can be long. */
#include "inspector/analyze/graph/cycles.h"

#define SETTLED UINT_MAX

struct visit {
	struct gt_vertex *vertex;
	unsigned place; /**< Its position among the unsettled vertices, counted from 1. */
	unsigned edge;
};

static void enter(GArray *visits, GPtrArray *unsettled, struct gt_vertex *vertex)
{
	g_ptr_array_add(unsettled, vertex);
	vertex->low_link = unsettled->len;
	struct visit visit = { vertex, unsettled->len, 0 };
	g_array_append_val(visits, visit);
}

static void settle_from(GPtrArray *unsettled, unsigned place)
{
	for (unsigned i = place - 1; i < unsettled->len; i++) {
		struct gt_vertex *vertex = unsettled->pdata[i];
		vertex->is_on_cycle |= unsettled->len > place;
		vertex->low_link = SETTLED;
	}
	g_ptr_array_set_size(unsettled, (int)place - 1);
}

void gt_cycles_mark(struct gt_vertex *root)
{
	g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(struct visit));
	g_autoptr(GPtrArray) unsettled = g_ptr_array_new();
	if (!root->low_link)
		enter(visits, unsettled, root);
	while (visits->len) {
		struct visit *visit = &g_array_index(visits, struct visit, visits->len - 1);
		struct gt_vertex *from = visit->vertex;
		struct gt_vertex *to = visit->edge < from->next->len
					       ? from->next->pdata[visit->edge]
					       : gt_at(from->also, visit->edge - from->next->len);
		if (!to) {
			if (from->low_link == visit->place)
				settle_from(unsettled, visit->place);
			g_array_set_size(visits, visits->len - 1);
		} else if (!to->low_link) {
			enter(visits, unsettled, to); // and come back to this edge
		} else {
			from->is_on_cycle |= to == from;
			from->low_link = MIN(from->low_link, to->low_link);
			visit->edge++;
		}
	}
}
