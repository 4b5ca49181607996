/* Drawing a pane's table: only the rows in view are ever turned into text. */
#include <string.h>

#include "ui/graphtop/tui/app.h"

enum {
	MARKER_WIDTH = 1,
	GAP = 2,
};

static void scroll_to_selection(struct gt_pane_table *table, int height)
{
	table->top = CLAMP(table->top, table->selected - height + 1, table->selected);
	table->top = MAX(MIN(table->top, (int)table->rows->len - height), 0);
}

static int count_columns(const struct gt_pane *pane)
{
	int count = 0;
	while (pane->columns[count].title)
		count++;
	return count;
}

static bool is_shown(const struct gt_app *app, int column, int width)
{
	const struct gt_pane *pane = gt_panes[app->pane];
	return width >= pane->columns[column].from_width ||
	       (pane->is_sortable && app->tables[app->pane].settings.order == column);
}

/* Make each column as wide as its cells. If the table is then too wide, shrink the widest first. */
static void place_columns(struct gt_app *app, struct gt_box box, const GPtrArray *rows_of_cells)
{
	const struct gt_pane *pane = gt_panes[app->pane];
	struct gt_pane_table *table = &app->tables[app->pane];
	struct gt_box *places = app->layout.headings;
	int count = count_columns(pane), excess = MARKER_WIDTH - GAP - box.width;
	for (int i = 0; i < count; i++) {
		const struct gt_column *column = &pane->columns[i];
		table->widths[i] =
			MAX(table->widths[i],
			    MAX(column->least, (int)strlen(column->title) + pane->is_sortable));
		gt_each(GPtrArray, cells, rows_of_cells)
			table->widths[i] = MAX(table->widths[i],
					       MIN(gt_line_width(cells->pdata[i]), column->most));
		places[i] = (struct gt_box){ box.top, 0, 1,
					     is_shown(app, i, box.width) ? table->widths[i] : 0 };
		excess += places[i].width ? places[i].width + GAP : 0;
	}
	for (; excess > 0; excess--) {
		int widest = 0;
		for (int i = 1; i < count; i++)
			if (places[i].width - pane->columns[i].least >
			    places[widest].width - pane->columns[widest].least)
				widest = i;
		if (places[widest].width <= pane->columns[widest].least)
			break;
		places[widest].width--;
	}
	for (int i = 0, left = box.left + MARKER_WIDTH; i < count; i++) {
		places[i].left = left;
		left += places[i].width ? places[i].width + GAP : 0;
		places[i].width =
			MAX(MIN(places[i].width, box.left + box.width - places[i].left), 0);
	}
}

static unsigned flags_of(const struct gt_column *column)
{
	return (column->is_number ? GT_DRAW_RIGHT : 0) | (column->keeps_end ? GT_DRAW_KEEP_END : 0);
}

static void draw_headings(const struct gt_app *app)
{
	const struct gt_pane *pane = gt_panes[app->pane];
	const struct gt_pane_settings *settings = &app->tables[app->pane].settings;
	const char *arrow =
		settings->is_reversed ? gt_terminal_glyphs()->up : gt_terminal_glyphs()->down;
	for (int i = 0; pane->columns[i].title; i++) {
		bool is_order = pane->is_sortable && settings->order == i;
		g_autofree char *title =
			g_strconcat(pane->columns[i].title, is_order ? arrow : "", NULL);
		gt_draw_text(app->layout.headings[i], is_order ? GT_BOLD : GT_DIM, title,
			     flags_of(&pane->columns[i]) & GT_DRAW_RIGHT);
	}
}

static void draw_row(const struct gt_app *app, struct gt_box box, const GPtrArray *cells,
		     bool is_selected)
{
	const struct gt_pane *pane = gt_panes[app->pane];
	unsigned flags = is_selected ? GT_DRAW_REVERSED : 0;
	gt_draw_text(box, GT_BOLD, is_selected ? ">" : "", flags);
	for (int i = 0; pane->columns[i].title; i++) {
		struct gt_box place = app->layout.headings[i];
		place.top = box.top;
		gt_draw_line(place, cells->pdata[i], flags | flags_of(&pane->columns[i]));
	}
}

void gt_draw_table(struct gt_app *app, struct gt_box box)
{
	struct gt_pane_table *table = gt_app_table(app);
	struct gt_draw_context context = gt_app_draw_context(app);
	struct gt_box rows = app->layout.rows =
		(struct gt_box){ box.top + 1, box.left, box.height - 1, box.width };
	if (rows.height <= 0)
		return;
	scroll_to_selection(table, rows.height);
	g_autoptr(GPtrArray) rows_of_cells =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	for (int i = table->top; i < MIN(table->top + rows.height, (int)table->rows->len); i++) {
		g_ptr_array_add(rows_of_cells, gt_lines_new());
		gt_panes[app->pane]->cells(&context, table->rows->pdata[i],
					   rows_of_cells->pdata[i - table->top]);
	}
	place_columns(app, box, rows_of_cells);
	draw_headings(app);
	for (int i = 0; i < (int)rows_of_cells->len; i++)
		draw_row(app, (struct gt_box){ rows.top + i, rows.left, 1, rows.width },
			 rows_of_cells->pdata[i], table->top + i == table->selected);
}
