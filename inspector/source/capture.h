/* From pids to a snapshot of their whole job on this host. */
#ifndef GT_CAPTURE_H
#define GT_CAPTURE_H
#include "inspector/source/attach.h"

struct gt_capture_options {
	/** The longest time between the first and the last look; 0 for one look. */
	int64_t watch_ns;
	enum gt_depth depth;
	bool socket_only;
	bool spare_threads; /**< Stop no thread, and do without the stacks of those that run. */
	bool follow; /**< Also read the rest of the job, and the processes that it waits for. */
	/** Record an unreadable pid as a gap, because the user did not name it. */
	bool skip_unreadable;
	/** If set, this says whether the first look, which took @p look_ns, makes the watch
	 * needless. */
	bool (*suffices)(const struct gt_snapshot *first, int64_t look_ns, const void *data);
	const void *suffices_data;
	/** If set, this waits between two looks. It returns false to cancel the capture. */
	bool (*pause)(int64_t until_ns, void *data);
	void *pause_data;
};

/** Append the processes @p pids (int64_t) to @p snapshot. On failure it is unchanged. */
bool gt_capture(struct gt_snapshot *snapshot, const GArray *pids,
		const struct gt_capture_options *options, GError **error);

/* The two halves of a capture, for a caller that takes the looks itself with gt_follow(). */

/** Start counting what the threads of the look @p first do. Returns the `watches` for below. */
GPtrArray *gt_capture_begin(const struct gt_snapshot *first);

/** Mark in the look @p last what has happened since @p first. */
void gt_capture_compare(const struct gt_snapshot *first, const GPtrArray *watches,
			struct gt_snapshot *last, const struct gt_capture_options *options);

#endif
