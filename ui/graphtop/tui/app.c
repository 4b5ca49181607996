#include "ui/graphtop/tui/app.h"

struct gt_draw_context gt_app_draw_context(const struct gt_app *app)
{
	bool stands_still = app->is_live && !app->end_reason && !app->is_paused &&
			    app->model->diagnosis->verdict == GT_VERDICT_HUNG;
	return (struct gt_draw_context){ app->model, gt_terminal_glyphs(), app->rates,
					 stands_still ? gt_now_ns() - app->model->taken_ns : 0,
					 app->layout.detail.width };
}

static int index_to_select(const struct gt_pane_table *table)
{
	for (unsigned i = 0; i < table->rows->len; i++) {
		const struct gt_pane_item *item = table->rows->pdata[i];
		if (table->key ? item->key == table->key : item->flags & GT_ROW_COMES_FIRST)
			return (int)i;
	}
	return CLAMP(table->selected, 0, MAX((int)table->rows->len - 1, 0));
}

struct gt_pane_table *gt_app_table(struct gt_app *app)
{
	struct gt_pane_table *table = &app->tables[app->pane];
	if (!table->rows) {
		struct gt_draw_context context = gt_app_draw_context(app);
		table->rows = gt_panes[app->pane]->rows(&context, &table->settings);
		// The selected row also keeps its place on the screen.
		int selected = index_to_select(table);
		table->top += table->key ? selected - table->selected : 0;
		table->selected = selected;
	}
	return table;
}

const struct gt_pane_item *gt_app_item(struct gt_app *app)
{
	const struct gt_pane_table *table = gt_app_table(app);
	return gt_at(table->rows, table->selected);
}

void gt_app_select(struct gt_app *app, int index)
{
	struct gt_pane_table *table = gt_app_table(app);
	if (!table->rows->len)
		return;
	index = CLAMP(index, 0, (int)table->rows->len - 1);
	table->detail_top = index == table->selected ? table->detail_top : 0;
	table->selected = index;
	table->key = gt_app_item(app)->key;
}

void gt_app_rebuild(struct gt_app *app)
{
	g_clear_pointer(&app->tables[app->pane].rows, g_ptr_array_unref);
}

void gt_app_show(struct gt_app *app, struct gt_view_model *model)
{
	for (int pane = 0; pane < GT_PANES; pane++)
		g_clear_pointer(&app->tables[pane].rows, g_ptr_array_unref);
	gt_feed_release(app->feed, app->model);
	app->model = model;
}

void gt_app_set_targets(struct gt_app *app, char *const *targets)
{
	gt_app_show(app, NULL);
	for (int pane = 0; pane < GT_PICKER; pane++) {
		struct gt_pane_table *table = &app->tables[pane];
		g_hash_table_remove_all(table->settings.toggled);
		g_free(table->settings.filter);
		*table = (struct gt_pane_table){ .settings.toggled = table->settings.toggled };
	}
	g_array_set_size(app->previous_panes, 0);
	g_clear_pointer(&app->end_reason, g_free);
	app->pane = *targets ? GT_OVERVIEW : GT_PICKER;
	app->is_zoomed = app->is_paused = false;
	gt_feed_set_interval(app->feed, app->interval_ns);
	gt_feed_set_targets(app->feed, targets);
}

static bool select_wanted(struct gt_app *app, const struct gt_pane_item *wanted)
{
	const struct gt_pane_table *table = gt_app_table(app);
	for (unsigned i = 0; i < table->rows->len; i++) {
		const struct gt_pane_item *item = table->rows->pdata[i];
		if (!gt_panes[app->pane]->is(item, wanted) ||
		    (wanted->thread && item->flags & GT_ROW_IS_OPEN))
			continue;
		gt_app_select(app, (int)i);
		return true;
	}
	return false;
}

void gt_app_jump(struct gt_app *app, enum gt_pane_id pane, const struct gt_pane_item *wanted)
{
	g_array_append_val(app->previous_panes, app->pane);
	app->pane = pane;
	app->is_zoomed = false;
	struct gt_pane_settings *settings = &app->tables[pane].settings;
	bool is_found = select_wanted(app, wanted);
	// The wanted row may be hidden by a filter, or folded into a group of threads.
	if (is_found && wanted->thread && gt_app_item(app)->flags & GT_ROW_FOLDS)
		g_hash_table_add(settings->toggled, GSIZE_TO_POINTER(gt_app_item(app)->key));
	else if (!is_found && settings->filter)
		g_clear_pointer(&settings->filter, g_free);
	else
		return;
	gt_app_rebuild(app);
	select_wanted(app, wanted);
}

static bool holds_search_text(const struct gt_app *app, const struct gt_draw_context *context,
			      const struct gt_pane_item *item)
{
	const struct gt_pane *pane = gt_panes[app->pane];
	if (pane->contains)
		return pane->contains(item, app->search);
	g_autoptr(GPtrArray) cells = gt_lines_new();
	pane->cells(context, item, cells);
	return gt_lines_contain(cells, app->search);
}

bool gt_app_search(struct gt_app *app, int offset, int direction)
{
	const struct gt_pane_table *table = gt_app_table(app);
	struct gt_draw_context context = gt_app_draw_context(app);
	int count = (int)table->rows->len;
	for (int i = 0; app->search && *app->search && i < count; i++) {
		int index = (table->selected + count + (offset + i) * direction) % count;
		if (holds_search_text(app, &context, table->rows->pdata[index])) {
			gt_app_select(app, index);
			return true;
		}
	}
	return false;
}
