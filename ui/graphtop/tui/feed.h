/*
 * Keeps the TUI supplied, from threads of its own. Each interval it takes the pulse of every live
 * process, which is cheap. It captures anew when a pulse shows a change, and otherwise as often as
 * 1% of a core allows. Only a capture that the user asks for may stop a thread.
 */
#ifndef GT_FEED_H
#define GT_FEED_H
#include "inspector/source/capture.h"
#include "ui/graphtop/panes/pane.h"

/** What has happened since the TUI last asked. It owns all of this. */
struct gt_news {
	struct gt_scene *scene; /**< A new one, or NULL. */
	GArray *vitals;
	char *failure; /**< Why there will be no further scene. */
	char *message; /**< The outcome of saving. */
	bool is_live, is_capturing;
};

/** The feed lives as long as the process. */
struct gt_feed *gt_feed_new(const struct gt_capture_options *options, int64_t patience_ns,
			    int64_t interval_ns);

/** Becomes readable when there is news. */
int gt_feed_descriptor(const struct gt_feed *feed);
struct gt_news gt_feed_news(struct gt_feed *feed);

/** Turn to @p targets, or with none to all candidates on this host. */
void gt_feed_aim(struct gt_feed *feed, char *const *targets);

/** An interval of 0 pauses it. */
void gt_feed_pace(struct gt_feed *feed, int64_t interval_ns);

/** Capture now, with every stack. */
void gt_feed_refresh(struct gt_feed *feed);

/* Chores that take too long for a large scene to be done between two keys. */
void gt_feed_save(struct gt_feed *feed, struct gt_scene *scene);
void gt_feed_release(struct gt_feed *feed, struct gt_scene *scene);

/** Wait for a snapshot that is still being saved. */
void gt_feed_finish(struct gt_feed *feed);

#endif
