/* What a thread's Python frames say about it, by their names alone. */
#ifndef GT_PYTHON_WAITS_H
#define GT_PYTHON_WAITS_H
#include "inspector/model/snapshot.h"

bool gt_python_file_is_library(const char *file);

/**
 * Count the thread's own frames, from the innermost. A process that multiprocessing has forked
 * still has its parent's frames outside those.
 */
unsigned gt_thread_own_frames(const struct gt_thread *thread);

/** The number of frames outside the outermost forward pass, or 0 if the thread is in none. */
unsigned gt_thread_frames_outside_model(const struct gt_thread *thread);

/** The index of the innermost of the thread's own frames that matches both globs, or GT_ABSENT. */
int64_t gt_thread_find_frame(const struct gt_thread *thread, const char *file,
			     const char *function);

static inline bool gt_thread_is_inside(const struct gt_thread *thread, const char *file,
				       const char *function)
{
	return gt_thread_find_frame(thread, file, function) != GT_ABSENT;
}

/** Whether one of the thread's own frames has one of the @p kinds of enum gt_frame_kind. */
bool gt_thread_has_python_kind(const struct gt_thread *thread, unsigned kinds);
/**
 * The kind of Python object that a blocked thread waits for. Sets @p depth, if given, to the number
 * of frames, from the innermost, that belong to that wait.
 */
enum gt_object_kind gt_thread_find_object(const struct gt_thread *thread, unsigned *depth);

/**
 * Whether one of the thread's own frames is outside the standard library and installed packages.
 */
bool gt_thread_runs_user_code(const struct gt_thread *thread);

/** The index of the innermost Python frame that is not a library's, or GT_ABSENT. */
int64_t gt_thread_user_frame(const struct gt_thread *thread);

/** The library function that the user's innermost frame has called, or NULL. */
const struct gt_python_frame *gt_thread_user_callee(const struct gt_thread *thread);

/** "train.py:12", or "cell [3]:12" in a notebook. The caller frees it. */
char *gt_python_frame_location(const struct gt_python_frame *frame);
/** Likewise with the function in front: "train_loop, train.py:12". */
char *gt_python_frame_place(const struct gt_python_frame *frame);

#endif
