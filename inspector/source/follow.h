/* One look at some processes and, if asked, at the rest of their job on this host. */
#ifndef GT_FOLLOW_H
#define GT_FOLLOW_H
#include "inspector/source/capture.h"

/** Returns NULL if one of @p pids (int64_t) cannot be read, unless `skip_unreadable` is set. */
struct gt_snapshot *gt_follow(const GArray *pids, const struct gt_capture_options *options,
			      GError **error);

/**
 * Read @p processes of @p snapshot anew, and follow their waits. Each is freed if it could be
 * replaced. Returns whether any was.
 */
bool gt_follow_again(struct gt_snapshot *snapshot, const GPtrArray *processes,
		     const struct gt_capture_options *options);

#endif
