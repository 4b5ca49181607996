/* What the parts of the Python decoder know of each thread that has a thread state. */
#ifndef GT_PYTHON_THREADS_H
#define GT_PYTHON_THREADS_H
#include "common/process/sample.h"
#include "inspector/decode/python/references.h"

struct gt_python_thread {
	const struct gt_sample *sample;
	struct gt_thread *record;
	uint64_t state;
	uint64_t descriptor; /**< Its pthread_t, which Python calls its ident. */
	GArray *frames;	     /**< Of struct gt_raw_frame, as many as the record has. */
	uint64_t object;     /**< Its threading.Thread. */

	unsigned wait_depth; /**< How many of its innermost frames belong to its wait. */
	uint64_t lock;	     /**< The lock or SimpleQueue that it is blocked on. */
	struct gt_reachable *reachable;
};

/** The first argument of a frame, which is `self` in a method. */
static inline uint64_t gt_python_self(const struct gt_python_thread *thread, unsigned frame)
{
	return frame < thread->frames->len ? gt_raw_frame_at(thread->frames, frame)->variables[0]
					   : 0;
}

/** The innermost of the thread's own frames that matches both globs, or NULL. */
const struct gt_raw_frame *gt_python_find_frame(const struct gt_python_thread *thread,
						const char *file, const char *function);

#endif
