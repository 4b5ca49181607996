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

/** Whether one of the thread's own frames matches the globs @p file and @p function. */
bool gt_thread_is_inside(const struct gt_thread *thread, const char *file, const char *function);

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

#endif
