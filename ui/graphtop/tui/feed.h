/*
 * Supplies the TUI with data from background threads. Each interval it samples the activity of
 * every live process, which is cheap. It captures again when a sample shows a change, and otherwise
 * as often as 1% of a core allows. Only a capture that the user asks for may stop a thread.
 */
#ifndef GT_FEED_H
#define GT_FEED_H
#include "inspector/source/capture.h"
#include "ui/graphtop/panes/pane.h"

/** What has happened since the TUI last asked. The caller owns all members. */
struct gt_feed_update {
	struct gt_view_model *model; /**< NULL if there is no new capture. */
	GArray *rates;
	char *failure; /**< Why no further capture will come. */
	char *message; /**< The outcome of saving. */
	bool is_live, is_capturing;
};

/** The feed lives as long as the process. */
struct gt_feed *gt_feed_new(const struct gt_capture_options *options, int64_t patience_ns,
			    int64_t interval_ns);

/** Returns a descriptor that becomes readable when there is an update. */
int gt_feed_descriptor(const struct gt_feed *feed);
struct gt_feed_update gt_feed_take_update(struct gt_feed *feed);

/** Capture @p targets from now on, or all candidates on this host if there are none. */
void gt_feed_set_targets(struct gt_feed *feed, char *const *targets);

/** An interval of 0 pauses the feed. */
void gt_feed_set_interval(struct gt_feed *feed, int64_t interval_ns);

/** Capture now, with every stack. */
void gt_feed_refresh(struct gt_feed *feed);

/* These run as background tasks, since for a large job they would delay the next key press. */
void gt_feed_save(struct gt_feed *feed, struct gt_view_model *model);
void gt_feed_release(struct gt_feed *feed, struct gt_view_model *model);

/** Wait for a snapshot that is still being saved. */
void gt_feed_finish(struct gt_feed *feed);

#endif
