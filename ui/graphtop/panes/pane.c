#include "ui/graphtop/panes/pane.h"

#include "common/base/text.h"
#include "inspector/analyze/graph/cluster.h"

// clang-format off
const struct gt_glyphs gt_unicode_glyphs = {
	"▾", "▸", "◀", "↻", "●", "█", "░", { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }, "…", "─", "│", "▼", "▲",
};
const struct gt_glyphs gt_ascii_glyphs = {
	"-", "+", "<", "@", "*", "#", ".", { "_", ".", ",", "-", "=", "+", "*", "#" }, "~", "-", "|", "v", "^",
};
// clang-format on

GPtrArray *gt_rows_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

struct gt_pane_item *gt_rows_add(GPtrArray *rows, struct gt_pane_item item)
{
	g_ptr_array_add(rows, g_memdup2(&item, sizeof item));
	return rows->pdata[rows->len - 1];
}

char *gt_cell_age(const struct gt_draw_context *context, int64_t ns)
{
	return ns < 0 ? g_strdup("-") : gt_text_duration(ns + (context ? context->drift_ns : 0));
}

char *gt_cell_bar(const struct gt_draw_context *context, int64_t part, int64_t whole, int width)
{
	GString *bar = g_string_new(NULL);
	int filled = part >= whole ? width
				   : CLAMP((int)((double)part / (double)whole * width), part > 0,
					   width - 1);
	for (int i = 0; i < width; i++)
		g_string_append(bar, i < filled ? context->glyphs->full : context->glyphs->empty);
	return g_string_free(bar, FALSE);
}

void gt_detail_finding(const struct gt_finding *finding, bool with_summary, GPtrArray *lines)
{
	if (with_summary)
		gt_lines_heading(lines, "%s", finding->summary);
	gt_each(char, sentence, finding->evidence)
		gt_lines_add(lines, GT_PLAIN, "%s", sentence);
	gt_lines_heading(lines, "What to do: ");
	gt_lines_put(lines, GT_PLAIN, "%s", finding->advice);
	gt_lines_put(lines, GT_DIM, " [%s]", finding->id);
}

const char *gt_node_state_word(const struct gt_pane_item *item)
{
	static const char *const words[] = { "unknown", "done", "running",
					     "waiting", "dead", "failed" };
	if (item->flags & GT_NODE_IS_PAST && item->node->state == GT_NODE_WAITING)
		return "not run";
	return item->flags & GT_NODE_IS_IDLE ? "idle" : words[item->node->state];
}

enum gt_style gt_node_state_style(const struct gt_pane_item *item)
{
	static const enum gt_style styles[] = { GT_DIM,	  GT_DIM,    GT_GREEN,
						GT_PLAIN, GT_YELLOW, GT_RED };
	return styles[item->node->state];
}

static struct gt_pane_item waiter_of(const struct gt_view_model *model,
				     const struct gt_process *process, const struct gt_step *step)
{
	for (unsigned hops = 0;
	     hops < process->steps->len && gt_at(process->steps, step->parent_step); hops++)
		step = process->steps->pdata[step->parent_step];
	gt_each(struct gt_process, other,
		gt_index_callers(model->diagnosis->graph->index, step->id))
		gt_each(struct gt_thread, thread, other->threads)
			if (thread->step == step->id && gt_cluster_shared(process, other))
				return (struct gt_pane_item){ .process = other, .thread = thread };
	return (struct gt_pane_item){ .process = process,
				      .thread = gt_process_thread(process, step->caller) };
}

struct gt_pane_item gt_pane_item_thread(const struct gt_view_model *model,
					const struct gt_pane_item *item)
{
	const struct gt_thread *thread =
		item->node ? gt_process_thread(item->process, item->node->tid) : item->thread;
	if (!thread && item->step && !(item->flags & (GT_NODE_IS_IDLE | GT_NODE_IS_PAST)))
		return waiter_of(model, item->process, item->step);
	if (!thread && !item->step && !item->resource && item->process)
		thread = gt_process_thread(item->process, item->process->pid);
	return (struct gt_pane_item){ .process = item->process, .thread = thread };
}

struct gt_pane_item gt_pane_item_node(const struct gt_view_model *model,
				      const struct gt_pane_item *item)
{
	struct gt_pane_item awaited = { 0 };
	gt_each(struct gt_pane_item, node, model->orders[GT_BY_STATE]) {
		if (node->node->state != GT_NODE_RUNNING)
			break;
		if (node->process == item->process && node->node->tid == item->thread->tid)
			return *node;
		if ((!awaited.node ||
		     (awaited.process != item->process && node->process == item->process)) &&
		    item->thread->entry &&
		    waiter_of(model, node->process, node->step).thread == item->thread)
			awaited = *node;
	}
	return awaited;
}

int64_t gt_step_age(const struct gt_view_model *model, const struct gt_process *process,
		    const struct gt_step *step)
{
	const struct gt_thread *waiter = step->age_ns == GT_ABSENT && step->parent_step == GT_ABSENT
						 ? waiter_of(model, process, step).thread
						 : NULL;
	return waiter ? waiter->blocked_ns : step->age_ns;
}
