/* What a code object tells about one of its instructions, given as an offset in bytes. */
#ifndef GT_PYTHON_CODE_H
#define GT_PYTHON_CODE_H
#include "inspector/decode/python/objects.h"

/** Return the instruction's source line, or GT_ABSENT. */
int64_t gt_python_line(const struct gt_python_heap *heap, uint64_t code, int64_t offset);

/** Whether the instruction is in a loop of more than one line, which may be polling. */
bool gt_python_is_in_polling_loop(const struct gt_python_heap *heap, uint64_t code, int64_t offset);

/** From 3.11: how many values of the stack the innermost `with` or `try` around it keeps. */
uint64_t gt_python_handler_depth(const struct gt_python_heap *heap, uint64_t code, int64_t offset);

#endif
