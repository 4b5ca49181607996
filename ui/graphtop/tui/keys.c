/* What each key and the mouse do. */
#include <curses.h>
#include <inttypes.h>

#include "common/base/text.h"
#include "ui/graphtop/tui/app.h"
#include "ui/graphtop/tui/tui.h"

#define FUNCTION(name) GT_FUNCTION_KEY(KEY_##name)
#define CONTROL(letter) ((letter)&0x1f)
enum {
	ESCAPE = 27,
	DELETE = 127,
	LONGEST_INPUT = 120,
	WHEEL_ROWS = 3,
	FAR = 1 << 28,
};

static void say(struct gt_app *app, const char *message)
{
	gt_text_replace(&app->message, g_strdup(message));
}

static void move_by(struct gt_app *app, int rows)
{
	struct gt_pane_table *table = gt_app_table(app);
	if (app->is_zoomed)
		table->detail_top = CLAMP(table->detail_top + rows, 0, FAR);
	else
		gt_app_select(app, table->selected + rows);
}

static void page_by(struct gt_app *app, int pages)
{
	move_by(app,
		pages * MAX(app->is_zoomed ? app->layout.detail.height : app->layout.rows.height,
			    1));
}

static void scroll_detail(struct gt_app *app, int rows)
{
	struct gt_pane_table *table = gt_app_table(app);
	table->detail_top = MAX(table->detail_top + rows, 0);
}

static void toggle_fold(struct gt_app *app)
{
	struct gt_pane_table *table = gt_app_table(app);
	void *key = GSIZE_TO_POINTER(gt_app_item(app)->key);
	gt_app_select(app, table->selected);
	if (!g_hash_table_remove(table->settings.toggled, key))
		g_hash_table_add(table->settings.toggled, key);
	gt_app_rebuild(app);
}

static void go_to_pane(struct gt_app *app, int pane)
{
	if (app->pane == GT_PICKER)
		return;
	app->pane = (enum gt_pane_id)((pane + GT_PICKER) % GT_PICKER);
	app->is_zoomed = false;
	g_array_set_size(app->previous_panes, 0);
}

static void go_to_next_pane(struct gt_app *app, int direction)
{
	go_to_pane(app, (int)app->pane + direction);
}

/* As in a file manager: right opens and then descends, left closes and then ascends. */
static void fold(struct gt_app *app, int direction)
{
	const struct gt_pane_table *table = gt_app_table(app);
	const struct gt_pane_item *item = gt_app_item(app);
	if (app->pane != GT_STALLS && app->pane != GT_THREADS) {
		go_to_next_pane(app, direction);
	} else if (item && item->flags & GT_ROW_FOLDS &&
		   !(item->flags & GT_ROW_IS_OPEN) == (direction > 0)) {
		toggle_fold(app);
	} else if (item && direction > 0) {
		gt_app_select(app, table->selected + !!(item->flags & GT_ROW_IS_OPEN));
	} else if (item && item->depth) {
		int parent = table->selected;
		while (((struct gt_pane_item *)table->rows->pdata[parent])->depth >= item->depth)
			parent--;
		gt_app_select(app, parent);
	}
}

static void open_row(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	const struct gt_pane *pane = gt_panes[app->pane];
	const struct gt_pane_item *item = gt_app_item(app);
	struct gt_draw_context context = gt_app_draw_context(app);
	struct gt_pane_item wanted;
	if (!item)
		return;
	gt_app_select(app, gt_app_table(app)->selected);
	enum gt_pane_id destination =
		pane->follow ? pane->follow(&context, item, &wanted) : GT_PANES;
	if (app->pane == GT_PICKER) {
		g_autofree char *pid = g_strdup_printf("%" PRId64, item->process->pid);
		gt_app_set_targets(app, (char *[]){ pid, NULL });
	} else if (destination != GT_PANES) {
		gt_app_jump(app, destination, &wanted);
	} else if (item->flags & GT_ROW_FOLDS) {
		toggle_fold(app);
	} else {
		app->is_zoomed = !app->is_zoomed;
	}
}

static void jump_to_thread(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	const struct gt_pane_item *item = gt_app_item(app);
	bool from_thread = app->pane == GT_THREADS;
	if (!item || app->pane == GT_PICKER)
		return;
	struct gt_pane_item wanted =
		(from_thread ? gt_pane_item_node : gt_pane_item_thread)(app->model, item);
	gt_app_select(app, gt_app_table(app)->selected);
	if (from_thread ? !wanted.node : !wanted.thread) {
		say(app, from_thread ? "This thread runs no node and waits for none."
				     : "No thread runs this or waits for it.");
		return;
	}
	if (item->node && item->node->tid == GT_ABSENT)
		say(app, "The node is on no thread; this one waits for its step.");
	gt_app_jump(app, from_thread ? GT_NODES : GT_THREADS, &wanted);
}

static void go_back(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	struct gt_pane_settings *settings = &app->tables[app->pane].settings;
	if (app->is_zoomed) {
		app->is_zoomed = false;
	} else if (app->previous_panes->len) {
		app->pane = g_array_index(app->previous_panes, enum gt_pane_id,
					  app->previous_panes->len - 1);
		g_array_set_size(app->previous_panes, app->previous_panes->len - 1);
	} else if (settings->filter) {
		g_clear_pointer(&settings->filter, g_free);
		gt_app_rebuild(app);
	} else if (app->pane != GT_OVERVIEW) {
		go_to_pane(app, GT_OVERVIEW);
	} else if (app->has_picker) {
		gt_app_set_targets(app, (char *[]){ NULL });
	}
}

/* The user sorts to see what comes first, so the selection moves to the top. */
static void sort_by(struct gt_app *app, int column)
{
	struct gt_pane_table *table = &app->tables[app->pane];
	if (!gt_panes[app->pane]->is_sortable)
		return;
	table->settings.is_reversed =
		column == table->settings.order && !table->settings.is_reversed;
	table->settings.order = (column + GT_NODE_ORDERS) % GT_NODE_ORDERS;
	table->key = 0;
	table->selected = table->detail_top = 0;
	gt_app_rebuild(app);
}

static void sort_by_neighbour(struct gt_app *app, int direction)
{
	sort_by(app, app->tables[app->pane].settings.order + direction);
}

static void open_prompt(struct gt_app *app, int prompt)
{
	if (prompt == GT_FILTER_PROMPT && app->pane == GT_PICKER)
		return;
	if (prompt == GT_FILTER_PROMPT && app->pane != GT_NODES)
		go_to_pane(app, GT_NODES);
	const char *filter = app->tables[GT_NODES].settings.filter;
	app->prompt = (enum gt_prompt)prompt;
	g_string_assign(app->typed, prompt == GT_FILTER_PROMPT && filter ? filter : "");
}

static void search_on(struct gt_app *app, int direction)
{
	if (!gt_app_search(app, 1, direction))
		say(app, "Not found.");
}

static void toggle_zoom(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	app->is_zoomed = !app->is_zoomed;
}

static void toggle_pause(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	app->is_paused = app->is_live && !app->is_paused;
	gt_feed_set_interval(app->feed, app->is_paused ? 0 : app->interval_ns);
}

static void change_interval(struct gt_app *app, int direction)
{
	app->interval_ns = CLAMP(direction > 0 ? app->interval_ns * 2 : app->interval_ns / 2,
				 GT_SHORTEST_INTERVAL_NS, GT_LONGEST_INTERVAL_S * GT_SECOND);
	gt_text_replace(&app->message, g_strdup_printf("Refreshing every %g s.",
						       (double)app->interval_ns / GT_SECOND));
	gt_feed_set_interval(app->feed, app->is_paused ? 0 : app->interval_ns);
}

static void refresh_now(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	app->is_paused = false;
	gt_feed_set_interval(app->feed, app->interval_ns);
	gt_feed_refresh(app->feed);
	if (!app->is_live)
		say(app, "A file does not change.");
}

static void save(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	if (app->pane == GT_PICKER)
		return;
	say(app, "Saving...");
	gt_feed_save(app->feed, app->model);
}

static void show_help(struct gt_app *app, G_GNUC_UNUSED int unused)
{
	app->shows_help = true;
}

// clang-format off
static const struct {
	int keys[3];
	void (*act)(struct gt_app *app, int amount);
	int amount;
	const char *names, *help; /**< Help for this binding and the unnamed ones after it. */
} bindings[] = {
	{ { '\t' }, go_to_next_pane, 1, "Tab, 1 to 6", "Go to the next view, or to one by its number" },
	{ { FUNCTION(BTAB) }, go_to_next_pane, -1, NULL, NULL },
	{ { 'j', FUNCTION(DOWN) }, move_by, 1, "Down Up, j k", "Move; also PgDn PgUp, and End Home or G g" },
	{ { 'k', FUNCTION(UP) }, move_by, -1, NULL, NULL },
	{ { FUNCTION(NPAGE), CONTROL('f'), CONTROL('d') }, page_by, 1, NULL, NULL },
	{ { FUNCTION(PPAGE), CONTROL('b'), CONTROL('u') }, page_by, -1, NULL, NULL },
	{ { 'G', FUNCTION(END) }, move_by, FAR, NULL, NULL },
	{ { 'g', FUNCTION(HOME) }, move_by, -FAR, NULL, NULL },
	{ { 'l', FUNCTION(RIGHT) }, fold, 1, "Right Left, l h", "Unfold and fold a tree; elsewhere, change the view" },
	{ { 'h', FUNCTION(LEFT) }, fold, -1, NULL, NULL },
	{ { '\r', '\n', FUNCTION(ENTER) }, open_row, 0, "Enter", "Follow the row to its node, resource or thread" },
	{ { ESCAPE }, go_back, 0, "Esc", "Go back, or drop the filter" },
	{ { 't' }, jump_to_thread, 0, "t", "From a node to its thread, and from a thread to its node" },
	{ { 'J' }, scroll_detail, 1, "J K, z", "Scroll the details, or give them the whole screen" },
	{ { 'K' }, scroll_detail, -1, NULL, NULL },
	{ { 'z' }, toggle_zoom, 0, NULL, NULL },
	{ { '/' }, open_prompt, GT_SEARCH_PROMPT, "/, n N", "Search, and find the next or the previous" },
	{ { 'n' }, search_on, 1, NULL, NULL },
	{ { 'N' }, search_on, -1, NULL, NULL },
	{ { 'f' }, open_prompt, GT_FILTER_PROMPT, "f", "Filter nodes: conv state:running op:Recv device:GPU task:ps age>2s usual<5ms" },
	{ { 'o', '>' }, sort_by_neighbour, 1, "o or >, <, O", "Sort nodes by the next or previous column, or in reverse" },
	{ { '<' }, sort_by_neighbour, -1, NULL, NULL },
	{ { 'O' }, sort_by_neighbour, 0, NULL, NULL },
	{ { 'p', ' ' }, toggle_pause, 0, "p, Space", "Pause and resume" },
	{ { '+', '=' }, change_interval, 1, "+ -", "Refresh less or more often" },
	{ { '-' }, change_interval, -1, NULL, NULL },
	{ { 'r', FUNCTION(F(5)) }, refresh_now, 0, "r", "Read everything now. Only this stops running threads, for an instant each" },
	{ { 's' }, save, 0, "s", "Save a snapshot in the working directory" },
	{ { '?', FUNCTION(F(1)) }, show_help, 0, "Mouse", "Click a tab, a heading or a row; again to open it" },
};
// clang-format on

void gt_app_help(GPtrArray *lines)
{
	gt_lines_heading(lines, "Keys");
	for (size_t i = 0; i < G_N_ELEMENTS(bindings); i++)
		if (bindings[i].help) {
			gt_lines_add(lines, GT_DIM, " %-17s", bindings[i].names);
			gt_lines_put(lines, GT_PLAIN, "%s", bindings[i].help);
		}
	gt_lines_add(lines, GT_DIM, " %-17s", "?, q");
	gt_lines_put(lines, GT_PLAIN, "This help; quit");
}

static bool is_in(struct gt_box box, const MEVENT *event)
{
	return event->y >= box.top && event->y < box.top + box.height && event->x >= box.left &&
	       event->x < box.left + box.width;
}

static void click(struct gt_app *app, const MEVENT *event)
{
	const struct gt_pane_table *table = gt_app_table(app);
	int row = table->top + event->y - app->layout.rows.top;
	for (int pane = 0; pane < GT_PICKER; pane++)
		if (is_in(app->layout.tabs[pane], event))
			go_to_pane(app, pane);
	for (int column = 0; column < GT_MOST_COLUMNS; column++)
		if (is_in(app->layout.headings[column], event))
			sort_by(app, column);
	if (!is_in(app->layout.rows, event) || row >= (int)table->rows->len)
		return;
	if (row != table->selected)
		gt_app_select(app, row);
	else if (gt_app_item(app)->flags & GT_ROW_FOLDS)
		toggle_fold(app);
	else
		open_row(app, 0);
}

static void use_mouse(struct gt_app *app)
{
	MEVENT event;
	if (getmouse(&event) != OK)
		return;
	if (event.bstate & BUTTON1_PRESSED)
		click(app, &event);
	else if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
		(is_in(app->layout.detail, &event) ? scroll_detail : move_by)(
			app, event.bstate & BUTTON4_PRESSED ? -WHEEL_ROWS : WHEEL_ROWS);
}

static void edit(GString *typed, int key)
{
	if (key == ESCAPE || key == CONTROL('u'))
		g_string_truncate(typed, 0);
	else if ((key == FUNCTION(BACKSPACE) || key == DELETE || key == '\b') && typed->len)
		g_string_truncate(typed,
				  (size_t)(g_utf8_prev_char(typed->str + typed->len) - typed->str));
	else if (key >= ' ' && key != DELETE && typed->len < LONGEST_INPUT)
		g_string_append_unichar(typed, (gunichar)key);
}

/* Both prompts take effect as they are typed. */
static void type(struct gt_app *app, int key)
{
	edit(app->typed, key);
	char *text = app->typed->len ? g_strdup(app->typed->str) : NULL;
	if (app->prompt == GT_FILTER_PROMPT) {
		gt_text_replace(&app->tables[GT_NODES].settings.filter, text);
		gt_app_rebuild(app);
	} else {
		gt_text_replace(&app->search, text);
		if (text && !gt_app_search(app, 0, 1))
			say(app, "Not found.");
	}
	if (key == ESCAPE || key == '\r' || key == '\n' || key == FUNCTION(ENTER))
		app->prompt = GT_NO_PROMPT;
}

static void read_help(struct gt_app *app, int key)
{
	int rows = (key == 'j' || key == FUNCTION(DOWN)) - (key == 'k' || key == FUNCTION(UP));
	app->help_top = MAX(app->help_top + rows, 0);
	app->shows_help = rows != 0;
}

static void act(struct gt_app *app, int key)
{
	if (key >= '1' && key < '1' + GT_PICKER)
		go_to_pane(app, key - '1');
	for (size_t i = 0; key && i < G_N_ELEMENTS(bindings); i++)
		for (size_t other = 0; other < G_N_ELEMENTS(bindings[i].keys); other++)
			if (bindings[i].keys[other] == key &&
			    (app->model || bindings[i].act == go_back ||
			     bindings[i].act == show_help))
				bindings[i].act(app, bindings[i].amount);
}

void gt_app_key(struct gt_app *app, int key)
{
	if (key == FUNCTION(RESIZE))
		return;
	g_clear_pointer(&app->message, g_free);
	if (key == CONTROL('l'))
		clearok(curscr, TRUE);
	else if (app->prompt != GT_NO_PROMPT)
		type(app, key);
	else if (key == 'q' || key == FUNCTION(F(10)))
		app->is_done = true;
	else if (app->shows_help)
		read_help(app, key);
	else if (key == FUNCTION(MOUSE) && app->model)
		use_mouse(app);
	else
		act(app, key);
}
