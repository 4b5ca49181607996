/* The state of the TUI, and what changes it. */
#ifndef GT_APP_H
#define GT_APP_H
#include "ui/graphtop/tui/feed.h"
#include "ui/graphtop/tui/terminal.h"

enum {
	GT_MOST_COLUMNS = 12
};

struct gt_pane_table {
	struct gt_pane_settings settings;
	GPtrArray *rows; /**< NULL until they are needed. */
	int selected, top, detail_top;
	uint64_t key;		     /**< The selected row's key, or 0 until a row is chosen. */
	int widths[GT_MOST_COLUMNS]; /**< The widest seen, so that columns do not jitter. */
};

enum gt_prompt {
	GT_NO_PROMPT,
	GT_SEARCH_PROMPT,
	GT_FILTER_PROMPT,
};

/** Where things were last drawn, for the mouse and for paging. */
struct gt_layout {
	struct gt_box tabs[GT_PICKER], headings[GT_MOST_COLUMNS], rows, detail;
};

struct gt_app {
	struct gt_feed *feed;
	struct gt_view_model *model;
	GArray *rates;
	bool is_live, is_capturing, is_paused;
	int64_t interval_ns;
	char *end_reason; /**< Why no further capture will come, or NULL. */

	enum gt_pane_id pane;
	struct gt_pane_table tables[GT_PANES];
	GArray *previous_panes; /**< Of enum gt_pane_id. */
	bool has_picker, shows_help, is_zoomed, is_done;
	int help_top;
	enum gt_prompt prompt;
	GString *typed;
	char *search, *message;
	struct gt_layout layout;
};

struct gt_draw_context gt_app_draw_context(const struct gt_app *app);

/** Returns the current pane's table, and builds its rows if needed. The app must have a model. */
struct gt_pane_table *gt_app_table(struct gt_app *app);
const struct gt_pane_item *gt_app_item(struct gt_app *app);

void gt_app_select(struct gt_app *app, int index);

/** Rebuild the rows after their settings have changed. The selection stays if it can. */
void gt_app_rebuild(struct gt_app *app);

/** Show @p model, which may be NULL, and take ownership of it. */
void gt_app_show(struct gt_app *app, struct gt_view_model *model);

/** Reset the panes and show @p targets, or the picker if there are none. */
void gt_app_set_targets(struct gt_app *app, char *const *targets);

/** Go to @p wanted in @p pane, in such a way that Escape leads back. */
void gt_app_jump(struct gt_app *app, enum gt_pane_id pane, const struct gt_pane_item *wanted);

/** Select the next row in @p direction that holds the search text, starting @p offset rows away. */
bool gt_app_search(struct gt_app *app, int offset, int direction);

/* draw.c */
void gt_app_draw(struct gt_app *app);

/* table.c */
void gt_draw_table(struct gt_app *app, struct gt_box box);

/* keys.c. @p key is a character, or else GT_FUNCTION_KEY() of curses's code. */
#define GT_FUNCTION_KEY(code) (-(code))
void gt_app_key(struct gt_app *app, int key);
void gt_app_help(GPtrArray *lines);

#endif
