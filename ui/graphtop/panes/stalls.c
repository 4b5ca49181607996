/* The wait graph as a tree: from each caller through steps, nodes and resources to the cause. */
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/edges.h"
#include "ui/graphtop/panes/pane.h"
#include "ui/graphtop/view/vertex.h"

enum {
	MOST_CHILDREN = 200,
	// Past these limits, rows start folded: similar workers have similar trees, and every fold
	// rebuilds all open rows.
	MOST_OPEN_TREES = 50,
	MOST_OPEN_ROWS = 1 << 17,
	DEEPEST_OPEN = 1024,
	DEEPEST_INDENT =
		14, /**< Deeper rows are numbered instead, or they would leave the screen. */
};

/**
 * Row flags, in the bits above enum gt_node_flags. A row with none of the first three is a vertex
 * or a node.
 */
enum {
	WAITING_NODES = 1 << 2,
	FINISHED_NODES = 1 << 3,
	LEFT_OUT = 1 << 4,
	ON_PATH = 1 << 5,
	IS_CAUSE = 1 << 6,
	CLOSES_CYCLE = 1 << 7,
};

struct builder {
	const struct gt_view_model *model;
	const struct gt_pane_settings *settings;
	GPtrArray *rows;
	GPtrArray *ancestors; /**< The vertices above the current row. */
	GPtrArray *path;      /**< The current stall's path, if the verdict rests on it. */
	const struct gt_vertex *cause;
	unsigned trees;
};

static void add_vertex(struct builder *builder, const struct gt_pane_item *parent,
		       struct gt_vertex *vertex, unsigned ordinal);

/* Returns the new row if its children are to be shown, and NULL otherwise. */
static const struct gt_pane_item *add_row(struct builder *builder,
					  const struct gt_pane_item *parent,
					  struct gt_pane_item item, bool folds, bool starts_open)
{
	item.key = gt_key_mix(parent ? parent->key : 0, item.key);
	item.depth = parent ? parent->depth + 1 : 0;
	bool is_open = folds && starts_open != g_hash_table_contains(builder->settings->toggled,
								     GSIZE_TO_POINTER(item.key));
	item.flags |= (folds ? GT_ROW_FOLDS : 0) | (is_open ? GT_ROW_IS_OPEN : 0);
	const struct gt_pane_item *row = gt_rows_add(builder->rows, item);
	return is_open ? row : NULL;
}

static void add_left_out(struct builder *builder, const struct gt_pane_item *parent, unsigned count)
{
	if (count > MOST_CHILDREN)
		add_row(builder, parent,
			(struct gt_pane_item){ LEFT_OUT, parent->process,
					       .index = count - MOST_CHILDREN, .flags = LEFT_OUT },
			false, false);
}

static void add_nodes(struct builder *builder, const struct gt_pane_item *parent,
		      const GArray *indices)
{
	for (unsigned i = 0; i < MIN(indices->len, MOST_CHILDREN); i++) {
		int64_t index = gt_number_at(indices, i);
		const struct gt_node *node = gt_at(parent->step->nodes, index);
		if (node && node->state == GT_NODE_RUNNING) {
			add_vertex(builder, parent,
				   gt_graph_node(builder->model->diagnosis->graph, parent->process,
						 parent->step, node),
				   i);
		} else if (node) {
			struct gt_pane_item item = gt_view_model_node(
				builder->model, parent->process, parent->step, (unsigned)index);
			item.key = gt_key_mix(item.key, i);
			const struct gt_pane_item *row =
				add_row(builder, parent, item, node->inputs->len > 0, false);
			if (row)
				add_nodes(builder, row, node->inputs);
		}
	}
	add_left_out(builder, parent, indices->len);
}

static void add_group(struct builder *builder, const struct gt_pane_item *parent, unsigned kind,
		      unsigned count, const GArray *indices)
{
	struct gt_pane_item item = { kind, parent->process, parent->step, .index = count,
				     .flags = kind };
	const struct gt_pane_item *row = count ? add_row(builder, parent, item, true, false) : NULL;
	if (row)
		add_nodes(builder, row, indices);
}

static struct gt_pane_item item_of(const struct gt_view_model *model,
				   const struct gt_vertex *vertex, unsigned ordinal)
{
	struct gt_pane_item item = { gt_key_mix(gt_key_of_process(vertex->process), vertex->kind),
				     vertex->process, .age_ns = GT_ABSENT };
	unsigned index;
	if (vertex->kind == GT_VERTEX_NODE &&
	    g_ptr_array_find(vertex->step->nodes, vertex->node, &index)) {
		item = gt_view_model_node(model, vertex->process, vertex->step, index);
	} else if (vertex->resource) {
		item.resource = vertex->resource;
	} else if (vertex->step) {
		item.step = vertex->step;
		item.key = ((struct gt_step_facts *)g_hash_table_lookup(model->step_facts,
									vertex->step))
				   ->key;
		item.age_ns = gt_step_age(model, vertex->process, vertex->step);
	} else if (vertex->thread && vertex->kind != GT_VERTEX_UNREAD) {
		item.thread = vertex->thread;
		item.key = gt_key_mix(item.key, (uint64_t)vertex->thread->tid);
		item.age_ns = MAX(vertex->thread->blocked_ns, vertex->thread->call_ns);
	} else {
		item.key = gt_key_mix(item.key, ordinal);
	}
	item.more = vertex;
	return item;
}

static bool is_on_path(const struct builder *builder, const struct gt_pane_item *parent,
		       const struct gt_vertex *vertex)
{
	unsigned depth = parent ? parent->depth + 1 : 0;
	return (!parent || parent->flags & ON_PATH) && gt_at(builder->path, depth) == vertex;
}

static void add_children(struct builder *builder, const struct gt_pane_item *row,
			 const struct gt_vertex *vertex)
{
	struct gt_vertex *on_path =
		row->flags & ON_PATH ? gt_at(builder->path, row->depth + 1) : NULL;
	g_autoptr(GPtrArray) children = g_ptr_array_new();
	g_ptr_array_extend(children, vertex->next, NULL, NULL);
	// A step's other partitions are reached through its nodes.
	if (vertex->kind != GT_VERTEX_STEP)
		g_ptr_array_extend(children, vertex->also, NULL, NULL);
	g_ptr_array_extend(children, vertex->possible, NULL, NULL);
	if (on_path)
		add_vertex(builder, row, on_path, 0);
	for (unsigned i = 0; i < MIN(children->len, MOST_CHILDREN); i++)
		if (children->pdata[i] != on_path)
			add_vertex(builder, row, children->pdata[i], i);
	add_left_out(builder, row, children->len);
	if (vertex->kind == GT_VERTEX_STEP) {
		const struct gt_step_facts *facts =
			g_hash_table_lookup(builder->model->step_facts, vertex->step);
		add_group(builder, row, WAITING_NODES, facts->waiting, facts->last_waiting);
		add_group(builder, row, FINISHED_NODES, facts->finished, facts->last_finished);
	}
}

static void add_vertex(struct builder *builder, const struct gt_pane_item *parent,
		       struct gt_vertex *vertex, unsigned ordinal)
{
	gt_graph_expand(builder->model->diagnosis->graph, vertex);
	struct gt_pane_item item = item_of(builder->model, vertex, ordinal);
	bool on_path = is_on_path(builder, parent, vertex),
	     closes_cycle = gt_contains(builder->ancestors, vertex);
	bool is_blamed = parent && parent->flags & ON_PATH &&
			 gt_vertex_is_blamed(builder->model->diagnosis, vertex);
	item.flags |= (on_path ? ON_PATH : 0) | (closes_cycle ? CLOSES_CYCLE : 0);
	if (on_path && !closes_cycle && vertex == builder->cause)
		item.flags |= IS_CAUSE | GT_ROW_COMES_FIRST;
	bool folds = !closes_cycle && (vertex->next->len || vertex->also->len ||
				       vertex->possible->len || vertex->kind == GT_VERTEX_STEP);
	bool has_room = parent ? parent->depth < DEEPEST_OPEN && builder->rows->len < MOST_OPEN_ROWS
			       : builder->trees++ < MOST_OPEN_TREES;
	const struct gt_pane_item *row =
		add_row(builder, parent, item, folds, has_room && (on_path || is_blamed));
	if (!row)
		return;
	g_ptr_array_add(builder->ancestors, vertex);
	add_children(builder, row, vertex);
	g_ptr_array_set_size(builder->ancestors, (int)builder->ancestors->len - 1);
}

static GPtrArray *rows(const struct gt_draw_context *context,
		       const struct gt_pane_settings *settings)
{
	const struct gt_diagnosis *diagnosis = context->model->diagnosis;
	g_autoptr(GPtrArray) ancestors = g_ptr_array_new();
	g_autoptr(GPtrArray) no_path = g_ptr_array_new();
	struct builder builder = { context->model, settings, gt_rows_new(),
				   .ancestors = ancestors };
	gt_each(struct gt_stall, stall, diagnosis->stalls) {
		const struct gt_vertex *rejoins;
		g_autoptr(GPtrArray) path = builder.path = gt_stall_path(stall, &rejoins);
		if (rejoins)
			g_ptr_array_add(path, (void *)rejoins);
		builder.cause = stall->rule ? stall->cause : NULL;
		add_vertex(&builder, NULL, stall->dependencies->root, 0);
	}
	builder.path = no_path;
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (stall->needs_runtime && !gt_contains(diagnosis->stalls, stall))
			add_vertex(&builder, NULL, stall->dependencies->root, 0);
	return builder.rows;
}

static void put_vertex(const struct gt_draw_context *context, const struct gt_pane_item *item,
		       GPtrArray *out)
{
	const struct gt_vertex *vertex = item->more;
	g_autofree char *title = gt_vertex_title(vertex), *remark = gt_vertex_remark(vertex);
	bool is_blamed = gt_vertex_is_blamed(context->model->diagnosis, vertex);
	if (item->flags & CLOSES_CYCLE) {
		gt_lines_put(out, GT_RED, "back to %s", title);
		return;
	}
	gt_lines_put(out,
		     item->flags & IS_CAUSE || is_blamed ? GT_RED
		     : item->flags & ON_PATH		 ? GT_BOLD
							 : GT_PLAIN,
		     "%s", title);
	if (*remark)
		gt_lines_put(out, item->flags & ON_PATH ? GT_PLAIN : GT_DIM, "  %s", remark);
}

static const char *mark_of(const struct gt_draw_context *context, const struct gt_pane_item *item)
{
	if (item->flags & CLOSES_CYCLE)
		return "CYCLE";
	if (item->flags & IS_CAUSE)
		return "CAUSE";
	if (item->more && gt_vertex_is_blamed(context->model->diagnosis, item->more))
		return "BLAME";
	return item->flags & ON_PATH ? context->glyphs->border : "";
}

static void cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
		  GPtrArray *out)
{
	const struct gt_glyphs *glyphs = context->glyphs;
	const char *fold = item->flags & GT_ROW_IS_OPEN ? glyphs->open : glyphs->closed;
	const struct gt_vertex *vertex = item->more;
	gt_lines_add(out, GT_RED, "%s", mark_of(context, item));
	gt_lines_add(out, GT_DIM, "%*s", (int)MIN(item->depth, DEEPEST_INDENT), "");
	if (item->depth > DEEPEST_INDENT)
		gt_lines_put(out, GT_DIM, "%u ", item->depth);
	gt_lines_put(out, GT_DIM, "%s ",
		     item->flags & CLOSES_CYCLE	  ? glyphs->cycle
		     : item->flags & GT_ROW_FOLDS ? fold
						  : " ");
	if (vertex)
		put_vertex(context, item, out);
	else if (item->flags & LEFT_OUT)
		gt_lines_put(out, GT_DIM, "%u more; see Nodes", item->index);
	else if (!item->node)
		gt_lines_put(out, GT_DIM, "%u %s node%s", item->index,
			     item->flags & WAITING_NODES ? "waiting" : "finished",
			     item->index > 1 ? "s" : "");
	else
		gt_lines_put(out, gt_node_state_style(item), "%s  %s, %s", item->node->name,
			     item->node->op, gt_node_state_word(item));
	gt_lines_take(out, GT_DIM,
		      vertex && vertex->kind != GT_VERTEX_UNREAD ? gt_words_process(item->process)
								 : NULL);
	gt_lines_take(out, GT_PLAIN,
		      vertex && item->age_ns >= 0 ? gt_cell_age(context, item->age_ns) : NULL);
}

static void detail_step(const struct gt_draw_context *context, const struct gt_pane_item *item,
			GPtrArray *lines)
{
	const struct gt_step *step = item->step;
	const struct gt_step_facts *facts = g_hash_table_lookup(context->model->step_facts, step);
	g_autofree char *overrun = gt_words_overrun(step);
	g_autofree char *counts =
		g_strdup_printf("%u running, %u waiting, %u finished",
				step->nodes->len - facts->waiting - facts->finished, facts->waiting,
				facts->finished);
	gt_lines_fact(lines, "Nodes", counts);
	gt_lines_fact(lines, "Time", overrun);
	gt_lines_fact(lines, "Device", step->device);
	gt_lines_fact(lines, "Pool", step->pool);
}

static void detail(const struct gt_draw_context *context, const struct gt_pane_item *item,
		   GPtrArray *lines)
{
	const struct gt_vertex *vertex = item->more;
	struct gt_pane_item thread = gt_pane_item_thread(context->model, item);
	if (item->node)
		gt_detail_node(context, item, lines);
	else if (item->resource)
		gt_detail_resource(context, item, lines);
	else if (item->step)
		detail_step(context, item, lines);
	else if (vertex && vertex->kind == GT_VERTEX_UNREAD)
		gt_lines_fact(lines, "Address", vertex->member ? vertex->member->address : NULL);
	else if (vertex && thread.thread)
		gt_detail_stack(context, &thread, lines);
}

static enum gt_pane_id follow(const struct gt_draw_context *context,
			      const struct gt_pane_item *item, struct gt_pane_item *wanted)
{
	const struct gt_vertex *vertex = item->more;
	*wanted = *item;
	if (item->node || item->resource)
		return item->node ? GT_NODES : GT_RESOURCES;
	*wanted = gt_pane_item_thread(context->model, item);
	return vertex && vertex->kind != GT_VERTEX_UNREAD && !item->step && wanted->thread
		       ? GT_THREADS
		       : GT_PANES;
}

static bool is(const struct gt_pane_item *item, const struct gt_pane_item *wanted)
{
	return wanted->process ? item->depth == 0 && item->process == wanted->process
			       : item->flags & IS_CAUSE;
}

static const struct gt_column columns[] = {
	{ "", 5, 5, .is_number = true },
	{ "WHO WAITS, AND BELOW IT FOR WHAT", 20, 400 },
	{ "PROCESS", 7, 16, .from_width = 60 },
	{ "FOR", 3, 10, .from_width = 90, .is_number = true },
	{ 0 },
};

const struct gt_pane gt_pane_stalls = {
	"Stalls",
	"h/l:fold Enter:open t:thread",
	"Nothing has waited for long.",
	columns,
	.rows = rows,
	.cells = cells,
	.detail = detail,
	.follow = follow,
	.is = is,
};
