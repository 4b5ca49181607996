#ifndef GT_PYTHON_EXCEPTIONS_H
#define GT_PYTHON_EXCEPTIONS_H
#include "inspector/decode/python/threads.h"

/** Record the exception that a blocked thread is handling in an `except` or a `finally`. */
void gt_python_decode_exception(const struct gt_python_heap *heap,
				const struct gt_python_thread *thread);

#endif
