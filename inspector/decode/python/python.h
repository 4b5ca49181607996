/* The Python side of each thread: frames, name, and what it has to do with the GIL. */
#ifndef GT_PYTHON_H
#define GT_PYTHON_H
#include "inspector/decode/depth.h"
#include "inspector/decode/look.h"

/** Returns NULL if the target has no readable Python. An unreadable one is recorded as a gap. */
struct gt_python *gt_python_new(struct gt_target *target, struct gt_process *process);
void gt_python_free(struct gt_python *python);

/** A gt_sample_hook whose data is the gt_python. Copies only the chain of frames, since the thread
 * may be stopped. */
void gt_python_copy_frames(const struct gt_sample *sample, void *data);

/** Give the threads of @p look their frames and names. */
void gt_python_decode_frames(struct gt_python *python, const struct gt_look *look);

/** Find what the threads wait for. Their frames and system calls must have been decoded. */
void gt_python_decode(struct gt_python *python, const struct gt_look *look, enum gt_depth depth);

/* A framework's decoder reads Python's objects through these. */
const struct gt_python_heap *gt_python_heap(const struct gt_python *python);
/** The threads (struct gt_python_thread) that have a thread state. */
const GPtrArray *gt_python_threads(const struct gt_python *python);

/** Append the memory that holds only Python's own objects to @p ranges (struct gt_range). */
void gt_python_find_arenas(const struct gt_python *python, GArray *ranges);

/** Append the globals of the module @p name to @p items, if it has been imported. */
void gt_python_module_items(const struct gt_python *python, const char *name, GArray *items);

#endif
