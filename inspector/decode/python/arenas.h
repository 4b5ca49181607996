/* The memory from which CPython allocates its small objects. No C++ object lives there. */
#ifndef GT_PYTHON_ARENAS_H
#define GT_PYTHON_ARENAS_H
#include "inspector/decode/python/interpreter.h"

/** Append the arenas to @p ranges (struct gt_range). There are none under another allocator. */
void gt_interpreter_find_arenas(const struct gt_interpreter *interpreter,
				const struct gt_target *target, GArray *ranges);

#endif
