/* The errors that an instrumented runtime has recorded, and then the steps that have ended. */
#include <inttypes.h>
#include <string.h>

#include "inspector/analyze/explain/words.h"
#include "ui/graphtop/panes/pane.h"
#include "ui/graphtop/view/trace.h"

enum {
	IS_ERROR =
		1
		<< 2, /**< `more` is a struct gt_explained_incident, and not a struct gt_history. */
	BAR_WIDTH = 12,
};

static const struct gt_column columns[] = {
	{ "AGO", 6, 10, .is_number = true },  { "PROCESS", 7, 16 }, { "RESULT", 6, 14 },
	{ "TOOK", 6, 10, .is_number = true }, { "WHAT", 16, 300 },  { 0 },
};

static int compare_ages(const void *a, const void *b)
{
	const struct gt_pane_item *left = *(struct gt_pane_item *const *)a,
				  *right = *(struct gt_pane_item *const *)b;
	if ((left->flags ^ right->flags) & IS_ERROR)
		return left->flags & IS_ERROR ? -1 : 1;
	return left->flags & IS_ERROR
		       ? 0
		       : (left->age_ns > right->age_ns) - (left->age_ns < right->age_ns);
}

/* The processes were asked one after another, so their ages count from different moments. */
static int64_t asked_before_ns(const struct gt_snapshot *snapshot, const struct gt_process *process)
{
	int64_t last = process->clock_ns;
	gt_each(struct gt_process, other, snapshot->processes)
		if (g_str_equal(other->host, process->host))
			last = MAX(last, other->clock_ns);
	return last - process->clock_ns;
}

static GPtrArray *rows(const struct gt_draw_context *context,
		       const struct gt_pane_settings *settings)
{
	(void)settings;
	GPtrArray *items = gt_rows_new();
	gt_each(struct gt_explained_incident, error, context->model->errors) {
		const struct gt_incident *incident = error->incident;
		uint64_t key = gt_key_mix(gt_key_of_process(incident->process),
					  g_str_hash(error->finding->summary));
		gt_rows_add(items, (struct gt_pane_item){ key, incident->process, .more = error,
							  .age_ns = incident->failure->last_ns,
							  .flags = IS_ERROR });
	}
	gt_each(struct gt_process, process, context->model->snapshot->processes) {
		int64_t lag_ns = asked_before_ns(context->model->snapshot, process);
		gt_each(struct gt_history, step, process->history)
			gt_rows_add(
				items,
				(struct gt_pane_item){
					gt_key_mix(gt_key_of_process(process),
						   (uint64_t)(process->clock_ns - step->age_ns)),
					process, .more = step, .age_ns = step->age_ns + lag_ns });
	}
	g_ptr_array_sort(items, compare_ages);
	return items;
}

struct durations {
	int64_t shortest, longest, total, count;
};

static struct durations durations_of(const struct gt_process *process, int64_t graph)
{
	struct durations found = { .shortest = INT64_MAX };
	gt_each(struct gt_history, step, process->history)
		if (step->graph == graph) {
			int64_t ns = CLAMP(step->lasted_ns, 0, INT64_MAX / process->history->len);
			found = (struct durations){ MIN(found.shortest, ns), MAX(found.longest, ns),
						    found.total + ns, found.count + 1 };
		}
	return found;
}

static void add_error_cells(const struct gt_explained_incident *error, GPtrArray *out)
{
	const struct gt_failure *failure = error->incident->failure;
	const char *message = failure->message ? failure->message : "";
	gt_lines_add(out, error->is_current ? GT_RED : GT_YELLOW,
		     error->is_current ? "ERROR" : "caught");
	if (failure->count > 1)
		gt_lines_put(out, GT_PLAIN, " x%" PRId64, failure->count);
	gt_lines_take(out, GT_PLAIN, NULL);
	gt_lines_add(out, GT_BOLD, "%.*s", (int)strcspn(message, "\n"), message);
}

static void cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
		  GPtrArray *out)
{
	gt_lines_take(out, GT_PLAIN, gt_cell_age(context, item->age_ns));
	gt_lines_take(out, GT_DIM, gt_words_process(item->process));
	if (item->flags & IS_ERROR) {
		add_error_cells(item->more, out);
		return;
	}
	const struct gt_history *step = item->more;
	g_autofree char *graph = gt_view_graph_name(item->process, step->graph),
			*name = gt_words_step(step->id);
	g_autofree char *bar =
		gt_cell_bar(context, step->lasted_ns,
			    MAX(durations_of(item->process, step->graph).longest, 1), BAR_WIDTH);
	gt_lines_add(out, step->failed ? GT_RED : GT_GREEN, step->failed ? "failed" : "good");
	gt_lines_take(out, GT_PLAIN, gt_cell_age(NULL, step->lasted_ns));
	gt_lines_add(out, GT_DIM, "%s ", bar);
	gt_lines_put(out, GT_PLAIN, "%s", graph);
	gt_lines_put(out, GT_DIM, "  %s", step->id ? name : "");
}

static const struct gt_explained_incident *error_of(const struct gt_draw_context *context,
						    const struct gt_pane_item *item)
{
	const struct gt_history *step = item->more;
	if (item->flags & IS_ERROR)
		return item->more;
	gt_each(struct gt_explained_incident, error, context->model->errors)
		gt_each(struct gt_evidence, evidence, error->incident->evidence)
			if (step->failed && evidence->process == item->process &&
			    evidence->step->graph == step->graph)
				return error;
	return NULL;
}

static void detail(const struct gt_draw_context *context, const struct gt_pane_item *item,
		   GPtrArray *lines)
{
	const struct gt_explained_incident *error = error_of(context, item);
	if (error) {
		gt_detail_finding(error->finding, true, lines);
		return;
	}
	const struct gt_history *step = item->more;
	struct durations all = durations_of(item->process, step->graph);
	g_autofree char *graph = gt_view_graph_name(item->process, step->graph),
			*name = gt_words_step(step->id);
	g_autofree char *took = gt_cell_age(NULL, step->lasted_ns),
			*mean = gt_cell_age(NULL, all.total / MAX(all.count, 1));
	g_autofree char *shortest = gt_cell_age(NULL, all.shortest),
			*longest = gt_cell_age(NULL, all.longest);
	gt_lines_heading(lines, "%s of %s", name, graph);
	gt_lines_fact(lines, "Took", took);
	gt_lines_fact(lines, "Its graph", mean);
	gt_lines_put(lines, GT_PLAIN, " on average over the last %" PRId64 " runs, from %s to %s",
		     all.count, shortest, longest);
	if (step->failed)
		gt_lines_fact(lines, "Failed",
			      "with no error that reached a caller, as at the end of the input");
}

static enum gt_pane_id follow(const struct gt_draw_context *context,
			      const struct gt_pane_item *item, struct gt_pane_item *wanted)
{
	const struct gt_explained_incident *error = error_of(context, item);
	*wanted = (struct gt_pane_item){ 0 };
	for (unsigned i = 0; error && !wanted->node && i < error->incident->evidence->len; i++) {
		const struct gt_evidence *evidence = error->incident->evidence->pdata[i];
		*wanted = gt_view_model_find_node(context->model, evidence->process, evidence->step,
						  gt_at(error->finding->nodes, 0));
	}
	return wanted->node ? GT_NODES : GT_PANES;
}

static bool is(const struct gt_pane_item *item, const struct gt_pane_item *wanted)
{
	return item->process == wanted->process;
}

const struct gt_pane gt_pane_history = {
	"History",
	"Enter:node",
	"No step has been seen to end. History needs a job that `graphtop run` has started.",
	columns,
	.rows = rows,
	.cells = cells,
	.detail = detail,
	.follow = follow,
	.is = is,
};
