/* One look at a live process, through its memory, its socket or both. */
#ifndef GT_LIVE_H
#define GT_LIVE_H
#include "inspector/source/capture.h"

/** Append process @p pid to @p snapshot. On failure nothing is added. */
struct gt_process *gt_snapshot_add_live_process(struct gt_snapshot *snapshot, int pid,
						const struct gt_capture_options *options,
						struct gt_proc_index *index, GError **error);

#endif
