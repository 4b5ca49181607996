/* The table of all nodes, which the user can sort and filter. */
#include <string.h>

#include "inspector/analyze/explain/words.h"
#include "ui/graphtop/panes/filter.h"

static const struct gt_column columns[] = {
	{ "STATE", 7, 7 },
	{ "NODE", 16, 120, .keeps_end = true },
	{ "OP", 8, 32 },
	{ "PROCESS", 8, 16, .from_width = 70 },
	{ "DEVICE", 7, 12, .from_width = 100 },
	{ "AGE", 6, 10, .is_number = true },
	{ "USUAL", 6, 8, .from_width = 56, .is_number = true },
	{ 0 },
};

static GPtrArray *rows(const struct gt_draw_context *context,
		       const struct gt_pane_settings *settings)
{
	const GPtrArray *order = context->model->orders[settings->order];
	g_autoptr(GArray) terms = gt_filter_parse(settings->filter);
	GPtrArray *items = g_ptr_array_sized_new(order->len);
	for (unsigned i = 0; i < order->len; i++) {
		struct gt_pane_item *item =
			order->pdata[settings->is_reversed ? order->len - 1 - i : i];
		if (gt_filter_passes(terms, item))
			g_ptr_array_add(items, item);
	}
	return items;
}

static void cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
		  GPtrArray *out)
{
	const char *device = item->step->device;
	gt_lines_add(out, gt_node_state_style(item), "%s", gt_node_state_word(item));
	gt_lines_add(out, item->node->state == GT_NODE_RUNNING ? GT_BOLD : GT_PLAIN, "%s",
		     item->node->name);
	gt_lines_add(out, GT_PLAIN, "%s", item->node->op);
	gt_lines_take(out, GT_DIM, gt_words_process(item->process));
	gt_lines_add(out, GT_DIM, "%s", device ? device + item->step->device_offset : "-");
	gt_lines_take(out, GT_PLAIN, gt_cell_age(context, item->age_ns));
	gt_lines_take(out, GT_DIM, gt_cell_age(NULL, item->node->usual_ns));
}

static enum gt_pane_id follow(const struct gt_draw_context *context,
			      const struct gt_pane_item *item, struct gt_pane_item *wanted)
{
	*wanted = (struct gt_pane_item){ .resource = gt_process_resource(item->process,
									 item->node->resource) };
	if (wanted->resource)
		return GT_RESOURCES;
	*wanted = gt_pane_item_thread(context->model, item);
	return wanted->thread ? GT_THREADS : GT_PANES;
}

static bool is(const struct gt_pane_item *item, const struct gt_pane_item *wanted)
{
	return item->node == wanted->node;
}

const struct gt_pane gt_pane_nodes = {
	"Nodes",
	"f:filter o:sort t:thread",
	"No node is known, or none passes the filter.",
	columns,
	.is_sortable = true,
	.rows = rows,
	.cells = cells,
	.detail = gt_detail_node,
	.follow = follow,
	.is = is,
	.contains = gt_node_contains,
};
