/* The loop that waits for keys and for news. */
#include "ui/graphtop/tui/tui.h"

#include <curses.h>
#include <poll.h>

#include "common/base/text.h"
#include "ui/graphtop/tui/app.h"

static void take_news(struct gt_app *app)
{
	struct gt_news news = gt_feed_news(app->feed);
	app->is_live = news.is_live;
	app->is_capturing = news.is_capturing;
	// A capture that was under way must not change a screen that has been paused.
	if (news.scene && app->is_paused && app->scene) {
		gt_feed_release(app->feed, news.scene);
	} else if (news.scene) {
		gt_app_show(app, news.scene);
		g_clear_pointer(&app->ending, g_free);
	}
	if (news.vitals) {
		g_array_unref(app->vitals);
		app->vitals = news.vitals;
	}
	if (news.failure)
		gt_text_replace(&app->ending, news.failure);
	if (news.message)
		gt_text_replace(&app->message, news.message);
}

static void take_keys(struct gt_app *app)
{
	wint_t key;
	for (int kind; !app->is_done && (kind = get_wch(&key)) != ERR;) {
		gt_app_key(app, kind == KEY_CODE_YES ? GT_FUNCTION_KEY((int)key) : (int)key);
		// The next click or page goes by where things are now.
		if (kind == KEY_CODE_YES && key == KEY_MOUSE)
			gt_app_draw(app);
	}
}

static bool has_failed_to_start(const struct gt_app *app)
{
	return app->ending && !app->scene && !app->has_picker;
}

static void loop(struct gt_app *app)
{
	for (take_news(app); !app->is_done && !has_failed_to_start(app); take_news(app)) {
		struct pollfd polled[] = { { STDIN_FILENO, POLLIN, 0 },
					   { gt_feed_descriptor(app->feed), POLLIN, 0 } };
		gt_app_draw(app);
		// A resize interrupts this, and is then read as a key.
		poll(polled, G_N_ELEMENTS(polled), -1);
		if (polled[0].revents & (POLLHUP | POLLERR | POLLNVAL))
			return;
		take_keys(app);
	}
}

bool gt_tui_run(char *const *targets, const struct gt_capture_options *options, int64_t patience_ns,
		int64_t interval_ns, GError **error)
{
	// Static, like the feed's threads, which may be in the middle of a capture when we leave.
	static struct gt_app app;
	if (!gt_terminal_open())
		return false;
	app = (struct gt_app){
		gt_feed_new(options, patience_ns, interval_ns),
		.vitals = g_array_new(FALSE, FALSE, sizeof(struct gt_vitals)),
		.interval_ns = interval_ns,
		.way_back = g_array_new(FALSE, FALSE, sizeof(enum gt_pane_id)),
		.has_picker = !*targets,
		.typed = g_string_new(NULL),
	};
	for (int pane = 0; pane < GT_PANES; pane++)
		app.tables[pane].settings.toggled = g_hash_table_new(NULL, NULL);
	gt_app_aim(&app, targets);
	loop(&app);
	gt_terminal_close();
	gt_feed_finish(app.feed);
	if (has_failed_to_start(&app))
		gt_fail(error, GT_ERROR_IO, "%s", app.ending);
	return true;
}
