#ifndef GT_PYTHON_CELLS_H
#define GT_PYTHON_CELLS_H
#include "inspector/decode/python/threads.h"

/** Give the frames of a notebook's code the numbers of their cells. */
void gt_python_decode_cells(const struct gt_python_heap *heap, const GPtrArray *threads);

#endif
