/* The loop that waits for keys and for updates from the feed. */
#include "ui/graphtop/tui/tui.h"

#include <curses.h>
#include <poll.h>

#include "common/base/text.h"
#include "ui/graphtop/tui/app.h"

static void take_update(struct gt_app *app)
{
	struct gt_feed_update update = gt_feed_take_update(app->feed);
	app->is_live = update.is_live;
	app->is_capturing = update.is_capturing;
	// A capture that was under way must not change a screen that has been paused.
	if (update.model && app->is_paused && app->model) {
		gt_feed_release(app->feed, update.model);
	} else if (update.model) {
		gt_app_show(app, update.model);
		g_clear_pointer(&app->end_reason, g_free);
	}
	if (update.rates) {
		g_array_unref(app->rates);
		app->rates = update.rates;
	}
	if (update.failure)
		gt_text_replace(&app->end_reason, update.failure);
	if (update.message)
		gt_text_replace(&app->message, update.message);
}

static void take_keys(struct gt_app *app)
{
	wint_t key;
	for (int kind; !app->is_done && (kind = get_wch(&key)) != ERR;) {
		gt_app_key(app, kind == KEY_CODE_YES ? GT_FUNCTION_KEY((int)key) : (int)key);
		// Redraw at once, because the next click is resolved against the new layout.
		if (kind == KEY_CODE_YES && key == KEY_MOUSE)
			gt_app_draw(app);
	}
}

static bool has_failed_to_start(const struct gt_app *app)
{
	return app->end_reason && !app->model && !app->has_picker;
}

static void loop(struct gt_app *app)
{
	for (take_update(app); !app->is_done && !has_failed_to_start(app); take_update(app)) {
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
	// The state is static because the feed's threads may still be capturing when we return.
	static struct gt_app app;
	if (!gt_terminal_open())
		return false;
	app = (struct gt_app){
		gt_feed_new(options, patience_ns, interval_ns),
		.rates = g_array_new(FALSE, FALSE, sizeof(struct gt_process_rates)),
		.interval_ns = interval_ns,
		.previous_panes = g_array_new(FALSE, FALSE, sizeof(enum gt_pane_id)),
		.has_picker = !*targets,
		.typed = g_string_new(NULL),
	};
	for (int pane = 0; pane < GT_PANES; pane++)
		app.tables[pane].settings.toggled = g_hash_table_new(NULL, NULL);
	gt_app_set_targets(&app, targets);
	loop(&app);
	gt_terminal_close();
	gt_feed_finish(app.feed);
	if (has_failed_to_start(&app))
		gt_fail(error, GT_ERROR_IO, "%s", app.end_reason);
	return true;
}
