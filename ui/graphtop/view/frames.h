/* Threads with their native and Python frames as one stack, and like threads as one group. */
#ifndef GT_VIEW_FRAMES_H
#define GT_VIEW_FRAMES_H
#include "inspector/model/snapshot.h"

/** Exactly one is set. */
struct gt_merged_frame {
	const struct gt_frame *native;
	const struct gt_python_frame *python;
};

/** Python's name for it, its pool's or the kernel's; "main" if it is that of @p process, which may
 * be NULL. */
const char *gt_thread_name(const struct gt_process *process, const struct gt_thread *thread);

/** Innermost first. Python frames take the place of the interpreter's own. */
GArray *gt_view_merge_frames(const struct gt_process *process, const struct gt_thread *thread);

/** 0 for the application's own, 1 at work for it, 2 in the background, 3 an idle pool thread. */
int gt_thread_dullness(const struct gt_thread *thread);
enum {
	GT_DULLEST = 3
};

/** Arrays of threads that have the same frames, those of most interest first. */
GPtrArray *gt_fold_threads(const struct gt_process *process);

#endif
