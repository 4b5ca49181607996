/* The whole screen: tabs, the verdict, a table with the details of one row, and the keys. */
#include <curses.h>
#include <string.h>

#include "common/base/text.h"
#include "ui/graphtop/panes/filter.h"
#include "ui/graphtop/tui/app.h"
#include "ui/graphtop/view/why.h"

enum {
	SIDE_BY_SIDE_FROM_WIDTH = 160,
	DETAIL_FROM_HEIGHT = 9,
	MOST_VERDICT_LINES = 3,
};

/* Cut @p height rows off the top of @p box and return them. */
static struct gt_box take_rows(struct gt_box *box, int height)
{
	struct gt_box taken = { box->top, box->left, CLAMP(height, 0, box->height), box->width };
	box->top += taken.height;
	box->height -= taken.height;
	return taken;
}

static void draw_lines(struct gt_box box, const GPtrArray *lines, int first)
{
	for (int i = first; box.height > 0 && i < (int)lines->len; i++)
		gt_draw_line(take_rows(&box, 1), lines->pdata[i], 0);
}

static char *describe_status(const struct gt_app *app)
{
	if (app->end_reason)
		return g_strdup("ENDED");
	if (!app->is_live)
		return g_strdup("from a file");
	if (app->is_paused)
		return g_strdup("PAUSED");
	g_autofree char *age =
		app->model ? gt_text_duration(MAX(gt_now_ns() - app->model->taken_ns, GT_SECOND))
			   : NULL;
	return app->is_capturing || !age ? g_strdup("reading") : g_strdup_printf("%s old", age);
}

static void draw_tabs(struct gt_app *app, struct gt_box box)
{
	g_autofree char *status = describe_status(app);
	int left = 0, status_width = (int)strlen(status) + 1, needed = status_width;
	for (int pane = 0; pane < GT_PICKER; pane++)
		needed += (int)strlen(gt_panes[pane]->title) + 4;
	gt_draw_text(box, GT_BOLD, app->pane == GT_PICKER ? " graphtop: choose a process" : "",
		     GT_DRAW_REVERSED);
	gt_draw_text((struct gt_box){ 0, MAX(box.width - status_width, 0), box.height,
				      status_width - 1 },
		     app->end_reason || app->is_paused ? GT_BOLD : GT_PLAIN, status,
		     GT_DRAW_REVERSED);
	for (int pane = 0; pane < GT_PICKER && app->pane != GT_PICKER; pane++) {
		bool is_present = pane == (int)app->pane,
		     has_title = is_present || needed <= box.width;
		g_autofree char *tab = g_strdup_printf(is_present ? "[%d%s%s]" : " %d%s%s ",
						       pane + 1, has_title ? " " : "",
						       has_title ? gt_panes[pane]->title : "");
		app->layout.tabs[pane] = (struct gt_box){ 0, left, box.height, (int)strlen(tab) };
		gt_draw_text(app->layout.tabs[pane], is_present ? GT_BOLD : GT_PLAIN, tab,
			     is_present ? 0 : GT_DRAW_REVERSED);
		left += (int)strlen(tab);
	}
}

static void draw_verdict(const struct gt_app *app, struct gt_box *box)
{
	static const enum gt_style styles[] = { GT_RED,	  GT_RED,  GT_YELLOW,
						GT_GREEN, GT_BOLD, GT_YELLOW };
	const struct gt_diagnosis *diagnosis = app->model->diagnosis;
	struct gt_draw_context context = gt_app_draw_context(app);
	g_autoptr(GPtrArray) lines = gt_lines_new();
	g_autofree char *age = gt_cell_age(&context, diagnosis->age_ns);
	if (app->end_reason) {
		g_autofree char *end_reason = g_strconcat("LAST STATE: ", app->end_reason, NULL);
		gt_draw_text(take_rows(box, 1), GT_RED, end_reason, 0);
	}
	gt_lines_take(lines, styles[diagnosis->verdict],
		      g_ascii_strup(gt_verdict_name(diagnosis->verdict), -1));
	gt_lines_put(lines, GT_BOLD, "%s%s: %s",
		     diagnosis->age_ns < 0 ? "" : gt_view_age_lead(diagnosis),
		     diagnosis->age_ns < 0 ? "" : age, diagnosis->summary);
	g_autoptr(GPtrArray) wrapped = app->pane == GT_OVERVIEW ? gt_lines_wrap(lines, box->width)
								: g_ptr_array_ref(lines);
	draw_lines(take_rows(box, MIN((int)wrapped->len, MOST_VERDICT_LINES)), wrapped, 0);
	take_rows(box, box->height > 2 * DETAIL_FROM_HEIGHT && app->pane == GT_OVERVIEW);
}

/* Draw a horizontal rule with a label at each end. */
static void draw_rule(struct gt_box box, const char *left, const char *right)
{
	const char *rule = gt_terminal_glyphs()->rule;
	g_autoptr(GString) text = g_string_new(rule);
	g_string_append_printf(text, *left ? " %s " : "%s", left);
	for (int filled = gt_text_width(text->str) + gt_text_width(right); filled < box.width;
	     filled++)
		g_string_append(text, rule);
	gt_draw_text(box, GT_DIM, g_string_append(text, right)->str, 0);
}

/* Returns whether there is more below. */
static bool draw_scrolled(struct gt_box box, const GPtrArray *lines, int *top)
{
	*top = MAX(MIN(*top, (int)lines->len - box.height), 0);
	draw_lines(box, lines, *top);
	return *top + box.height < (int)lines->len;
}

static GPtrArray *detail_lines(struct gt_app *app, int width)
{
	g_autoptr(GPtrArray) lines = gt_lines_new();
	app->layout.detail.width = width;
	struct gt_draw_context context = gt_app_draw_context(app);
	gt_panes[app->pane]->detail(&context, gt_app_item(app), lines);
	return gt_lines_wrap(lines, width);
}

static char *describe_place(struct gt_app *app)
{
	const struct gt_pane_table *table = gt_app_table(app);
	const char *filter = table->settings.filter;
	return g_strdup_printf("%d of %u%s%s", table->selected + 1, table->rows->len,
			       filter ? ", filter: " : "", filter ? filter : "");
}

static void draw_body(struct gt_app *app, struct gt_box box)
{
	struct gt_pane_table *table = gt_app_table(app);
	bool is_beside = box.width >= SIDE_BY_SIDE_FROM_WIDTH && app->pane != GT_OVERVIEW &&
			 app->pane != GT_PICKER && !app->is_zoomed;
	struct gt_box table_box = box;
	if (is_beside) {
		table_box.width = box.width * 3 / 5;
		box.left = table_box.width + 3;
		box.width -= box.left;
		for (int row = 0; row < box.height; row++)
			gt_draw_text((struct gt_box){ box.top + row, box.left - 2, 1, 1 }, GT_DIM,
				     gt_terminal_glyphs()->border, 0);
	} else if (app->is_zoomed || box.height >= DETAIL_FROM_HEIGHT) {
		int share = app->pane == GT_STALLS || app->pane == GT_PICKER ? box.height * 7 / 10
									     : box.height * 9 / 20;
		table_box =
			take_rows(&box, app->is_zoomed ? 2 : MIN((int)table->rows->len + 1, share));
	} else {
		box.height = 0;
	}
	gt_draw_table(app, table_box);
	struct gt_box rule = take_rows(&box, 1);
	g_autoptr(GPtrArray) lines = detail_lines(app, box.width);
	g_autofree char *place = describe_place(app);
	app->layout.detail = box;
	bool has_more = draw_scrolled(box, lines, &table->detail_top);
	draw_rule(rule, place, has_more || table->detail_top ? " J/K scroll, z zoom " : "");
}

static void draw_notice(struct gt_box box, const char *text)
{
	g_autoptr(GPtrArray) lines = gt_lines_new();
	gt_lines_take(lines, GT_PLAIN, NULL);
	gt_lines_add(lines, GT_PLAIN, "%s", text);
	g_autoptr(GPtrArray) wrapped = gt_lines_wrap(lines, box.width);
	draw_lines(box, wrapped, 0);
}

static void draw_help(struct gt_app *app, struct gt_box box)
{
	g_autoptr(GPtrArray) lines = gt_lines_new();
	gt_app_help(lines);
	g_autoptr(GPtrArray) wrapped = gt_lines_wrap(lines, box.width);
	draw_scrolled(box, wrapped, &app->help_top);
}

/* Add as many key hints as fit. Help and quit are always shown. */
static void add_keys(const struct gt_app *app, int width, GPtrArray *lines)
{
	static const char last_two[] = "?:help q:quit";
	bool can_go_back = app->shows_help || app->previous_panes->len ||
			   (app->has_picker && app->pane != GT_PICKER);
	g_autofree char *wanted = g_strdup_printf(
		"%s%s /:search%s%s ", can_go_back ? "Esc:back " : "", gt_panes[app->pane]->keys,
		app->is_live ? " p:pause" : "", app->pane == GT_PICKER ? "" : " s:save Tab:view");
	g_auto(GStrv) own =
		g_strsplit(app->shows_help ? "Esc:back j/k:scroll" : g_strchomp(wanted), " ", -1);
	g_autoptr(GString) fitting = g_string_new(NULL);
	int left = width - (int)sizeof last_two;
	for (char **key = own; *key && (left -= (int)strlen(*key) + 2) >= 0; key++)
		g_string_append_printf(fitting, "%s ", *key);
	g_auto(GStrv) keys = g_strsplit(g_string_append(fitting, last_two)->str, " ", -1);
	for (char **key = keys; *key; key++) {
		const char *colon = strrchr(*key, ':');
		gt_lines_put(lines, GT_BOLD, "%s%.*s", key == keys ? "" : "  ", (int)(colon - *key),
			     *key);
		gt_lines_put(lines, GT_PLAIN, " %s", colon + 1);
	}
}

static void draw_key_bar(const struct gt_app *app, struct gt_box box)
{
	g_autoptr(GPtrArray) lines = gt_lines_new();
	gt_lines_take(lines, GT_PLAIN, NULL);
	if (app->prompt != GT_NO_PROMPT) {
		gt_lines_put(lines, GT_BOLD,
			     app->prompt == GT_SEARCH_PROMPT ? "Search: " : "Filter: ");
		gt_lines_put(lines, GT_PLAIN, "%s_", app->typed->str);
		if (app->prompt == GT_FILTER_PROMPT && !app->typed->len)
			gt_lines_put(lines, GT_PLAIN, "   (" GT_FILTER_HINT ")");
	}
	if (app->message)
		gt_lines_put(lines, GT_BOLD, "%s%s", app->prompt == GT_NO_PROMPT ? "" : "   ",
			     app->message);
	else if (app->prompt == GT_NO_PROMPT)
		add_keys(app, box.width, lines);
	gt_draw_line(box, lines->pdata[0],
		     GT_DRAW_REVERSED | (app->prompt == GT_NO_PROMPT ? 0 : GT_DRAW_KEEP_END));
}

void gt_app_draw(struct gt_app *app)
{
	// The smallest screens drop the bars and keep the verdict.
	bool has_bars = LINES >= 4;
	struct gt_box box = { 0, 0, LINES - has_bars, COLS };
	app->layout = (struct gt_layout){ 0 };
	erase();
	draw_tabs(app, take_rows(&box, has_bars));
	if (app->model && app->pane != GT_PICKER && !app->shows_help)
		draw_verdict(app, &box);
	if (app->shows_help)
		draw_help(app, box);
	else if (!app->model)
		draw_notice(box, app->end_reason ? app->end_reason : "Reading...");
	else if (!gt_app_table(app)->rows->len)
		draw_notice(box, gt_panes[app->pane]->when_empty);
	else
		draw_body(app, box);
	draw_key_bar(app, (struct gt_box){ LINES - 1, 0, has_bars, COLS });
	refresh();
}
