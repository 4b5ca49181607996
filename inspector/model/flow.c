#include "inspector/model/flow.h"

struct gt_node *gt_step_input(const struct gt_step *step, const struct gt_node *node, unsigned slot)
{
	return gt_at(step->nodes, gt_number_at(node->inputs, slot));
}

GHashTable *gt_step_consumers(const struct gt_step *step)
{
	GHashTable *consumers =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	gt_each(struct gt_node, node, step->nodes)
		for (unsigned slot = 0; slot < node->inputs->len; slot++) {
			struct gt_node *input = gt_step_input(step, node, slot);
			GPtrArray *list = g_hash_table_lookup(consumers, input);
			if (!list) {
				list = g_ptr_array_new();
				g_hash_table_insert(consumers, input, list);
			}
			g_ptr_array_add(list, node);
		}
	return consumers;
}

struct walk {
	const struct gt_step *step;
	GHashTable *consumers; /**< NULL when walking upstream. */
	GHashTable *seen;
	GPtrArray *reached;
};

static void expand(const struct walk *walk, const struct gt_node *node)
{
	const GPtrArray *consumers =
		walk->consumers ? g_hash_table_lookup(walk->consumers, node) : NULL;
	if (walk->consumers && !consumers)
		return;
	for (unsigned i = 0; i < (consumers ? consumers->len : node->inputs->len); i++) {
		struct gt_node *next =
			consumers ? consumers->pdata[i] : gt_step_input(walk->step, node, i);
		if (next && g_hash_table_add(walk->seen, next))
			g_ptr_array_add(walk->reached, next);
	}
}

GPtrArray *gt_step_reach(const struct gt_step *step, const GPtrArray *from,
			 enum gt_direction direction, gt_node_filter passes)
{
	g_autoptr(GHashTable) consumers =
		direction == GT_DOWNSTREAM ? gt_step_consumers(step) : NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct walk walk = { step, consumers, seen, g_ptr_array_new() };
	gt_each(struct gt_node, node, from)
		expand(&walk, node);
	gt_each(struct gt_node, node, walk.reached)
		if (!passes || passes(node))
			expand(&walk, node);
	return walk.reached;
}

GPtrArray *gt_step_reach_from(const struct gt_step *step, const struct gt_node *from,
			      enum gt_direction direction, gt_node_filter passes)
{
	g_autoptr(GPtrArray) start = g_ptr_array_new();
	g_ptr_array_add(start, (void *)from);
	return gt_step_reach(step, start, direction, passes);
}

GPtrArray *gt_step_nodes_in(const struct gt_step *step, enum gt_node_state state)
{
	GPtrArray *nodes = g_ptr_array_new();
	gt_each(struct gt_node, node, step->nodes)
		if (node->state == state)
			g_ptr_array_add(nodes, node);
	return nodes;
}
