/* Which lock each Python thread waits for, and which thread holds it. */
#ifndef GT_PYTHON_LOCKS_H
#define GT_PYTHON_LOCKS_H
#include "inspector/decode/look.h"
#include "inspector/decode/python/threads.h"

/** Call this after gt_python_decode_waits(). */
void gt_python_decode_locks(const struct gt_look *look, const struct gt_python_heap *heap,
			    const GPtrArray *threads);

#endif
