/* What each Python thread's system call means in Python's terms. */
#ifndef GT_PYTHON_DECODE_WAITS_H
#define GT_PYTHON_DECODE_WAITS_H
#include "inspector/decode/look.h"
#include "inspector/decode/python/interpreter.h"
#include "inspector/decode/python/threads.h"

/** Find waits for the GIL, for threads and for children, and the kind of each awaited object. */
void gt_python_decode_waits(const struct gt_look *look, const struct gt_interpreter *interpreter,
			    const GPtrArray *threads);

#endif
