/* Who else refers to the object that a Python thread waits for, and what it is called. */
#ifndef GT_PYTHON_USERS_H
#define GT_PYTHON_USERS_H
#include "inspector/decode/python/interpreter.h"
#include "inspector/decode/python/threads.h"

/** Call this after gt_python_decode_locks(). */
void gt_python_decode_users(const struct gt_interpreter *interpreter, const GPtrArray *threads,
			    int64_t pid);

#endif
