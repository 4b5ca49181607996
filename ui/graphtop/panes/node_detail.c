/* All that is known of one node. */
#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/kernels/live.h"
#include "inspector/kernels/match.h"
#include "ui/graphtop/panes/pane.h"

enum {
	MOST_NEIGHBOURS = 12
};

/*
 * A runtime sends a node's attributes with its step only while it runs, so look in the graph too.
 */
static const struct gt_node *best_described(const struct gt_pane_item *item)
{
	gt_each(struct gt_step, graph, item->process->graphs)
		if (graph->graph == item->step->graph && !item->node->attributes->len &&
		    gt_at(graph->nodes, item->index))
			return graph->nodes->pdata[item->index];
	return item->node;
}

static void add_neighbours(const struct gt_draw_context *context, const struct gt_pane_item *item,
			   const char *title, const GArray *indices, GPtrArray *lines)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (unsigned i = 0; i < MIN(indices->len, MOST_NEIGHBOURS); i++) {
		int64_t index = gt_number_at(indices, i);
		if (!gt_at(item->step->nodes, index))
			continue;
		struct gt_pane_item other = gt_view_model_node(context->model, item->process,
							       item->step, (unsigned)index);
		g_string_append_printf(text, "%s%s", text->len ? ", " : "", other.node->name);
		if (!(item->flags & GT_NODE_IS_IDLE))
			g_string_append_printf(text, " (%s)", gt_node_state_word(&other));
	}
	if (indices->len > MOST_NEIGHBOURS)
		g_string_append_printf(text, " and %u more", indices->len - MOST_NEIGHBOURS);
	gt_lines_fact(lines, title, text->len ? text->str : "none");
}

static GArray *consumers_of(const struct gt_pane_item *item)
{
	GArray *indices = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (unsigned i = 0; i < item->step->nodes->len; i++) {
		const GArray *inputs = ((struct gt_node *)item->step->nodes->pdata[i])->inputs;
		for (unsigned slot = 0; slot < inputs->len; slot++)
			if (gt_number_at(inputs, slot) == item->index) {
				gt_number_add(indices, i);
				break;
			}
	}
	return indices;
}

static void add_kernel(const struct gt_draw_context *context, const struct gt_kernel *kernel,
		       const char *verdict, GPtrArray *lines)
{
	g_autofree char *constraints = gt_kernel_constraints(kernel);
	gt_lines_add(lines, GT_GREEN, "%s ", verdict ? context->glyphs->chosen : " ");
	gt_lines_put(lines, verdict ? GT_BOLD : GT_DIM, "%s%s%s%s%s",
		     kernel->device ? kernel->device : "", kernel->device ? "  " : "", constraints,
		     *constraints ? "  " : "", kernel->name);
	if (verdict)
		gt_lines_put(lines, GT_GREEN, "  %s", verdict);
}

static void add_kernels(const struct gt_draw_context *context, const struct gt_pane_item *item,
			const struct gt_node *node, GPtrArray *lines)
{
	g_autoptr(GPtrArray) kernels = gt_process_kernels(item->process, node->op);
	g_autoptr(GPtrArray) fitting = gt_node_kernels(kernels, item->step->device, node);
	gt_lines_heading(lines, "Kernels registered for %s", node->op);
	unsigned before = lines->len;
	gt_each(struct gt_kernel, kernel, fitting)
		if (fitting->len == 1 || node->attributes->len)
			add_kernel(context, kernel, fitting->len == 1 ? "chosen" : "fits", lines);
	bool has_marked = lines->len > before;
	gt_each(struct gt_kernel, kernel, kernels)
		if (!(has_marked && gt_contains(fitting, kernel)))
			add_kernel(context, kernel, NULL, lines);
	if (lines->len == before)
		gt_lines_add(lines, GT_DIM,
			     item->process->kernels->len
				     ? "  None by that name; it may be a function."
				     : "  Not read: that takes an attach, or a snapshot saved with "
				       "--details.");
}

static void add_circumstances(const struct gt_draw_context *context,
			      const struct gt_pane_item *item, GPtrArray *lines)
{
	const struct gt_node *node = item->node;
	g_autofree char *process = gt_words_process(item->process),
			*step = gt_words_step(item->step->id);
	g_autofree char *age = gt_cell_age(context, item->age_ns),
			*usual = gt_cell_age(NULL, node->usual_ns);
	gt_lines_fact(lines, "State", gt_node_state_word(item));
	if (item->age_ns >= 0)
		gt_lines_put(lines, GT_PLAIN, " for %s", age);
	if (node->usual_ns >= 0)
		gt_lines_put(lines, GT_PLAIN, ", usually %s", usual);
	gt_lines_put(lines, GT_PLAIN, ", on %s", process);
	if (item->step->id)
		gt_lines_put(lines, GT_PLAIN, " in %s%s",
			     item->flags & GT_NODE_IS_PAST ? "the failed " : "", step);
	if (node->tid != GT_ABSENT)
		gt_lines_put(lines, GT_PLAIN, ", thread %" PRId64, node->tid);
	if (node->branch != GT_ABSENT && node->action == GT_ACTION_SWITCH)
		gt_lines_put(lines, GT_PLAIN, "; chose output %" PRId64, node->branch);
}

void gt_detail_node(const struct gt_draw_context *context, const struct gt_pane_item *item,
		    GPtrArray *lines)
{
	const struct gt_node *node = item->node, *described = best_described(item);
	g_autoptr(GArray) consumers = consumers_of(item);
	gt_lines_heading(lines, "%s", node->name);
	gt_lines_put(lines, GT_PLAIN, "  %s", node->op);
	add_circumstances(context, item, lines);
	add_neighbours(context, item, "Inputs", node->inputs, lines);
	add_neighbours(context, item, "Consumers", consumers, lines);
	gt_lines_fact(lines, "Resource", node->resource);
	gt_lines_fact(lines, "Peer", node->peer);
	gt_lines_fact(lines, "Loop", node->loop);
	gt_lines_fact(lines, "Kernel", node->kernel ? node->kernel : described->kernel);
	gt_lines_fact(lines, "Device", item->step->device);
	if (described->attributes->len)
		gt_lines_heading(lines, "Attributes");
	gt_each(struct gt_attribute, attribute, described->attributes) {
		gt_lines_add(lines, GT_DIM, "  %s = ", attribute->name);
		gt_lines_put(lines, GT_PLAIN, "%s", attribute->value);
	}
	add_kernels(context, item, described, lines);
}
