/* Merge a thread's native and Python frames, and group threads that have the same stack. */
#ifndef GT_VIEW_FRAMES_H
#define GT_VIEW_FRAMES_H
#include "inspector/model/snapshot.h"

/** Exactly one is set. */
struct gt_merged_frame {
	const struct gt_frame *native;
	const struct gt_python_frame *python;
};

/**
 * Return the thread's Python name, or else its pool's name or its name in the kernel. Returns
 * "main" for the main thread of @p process, which may be NULL.
 */
const char *gt_thread_name(const struct gt_process *process, const struct gt_thread *thread);

/** Return the frames, innermost first. Python frames replace the interpreter's own. */
GArray *gt_view_merge_frames(const struct gt_process *process, const struct gt_thread *thread);

/**
 * Rank threads for display: 0 for the application's own, 1 for those that work for it, 2 for
 * background threads, and GT_RANK_IDLE for idle pool threads.
 */
int gt_thread_rank(const struct gt_thread *thread);
enum {
	GT_RANK_IDLE = 3
};

/** Return arrays of threads that have the same frames, sorted by gt_thread_rank(). */
GPtrArray *gt_view_fold_threads(const struct gt_process *process);

#endif
