#ifndef GT_TENSORFLOW_H
#define GT_TENSORFLOW_H
#include "inspector/decode/look.h"

/**
 * If the target has TensorFlow, tell its threads apart and, with @p read_heap, add its steps,
 * resources and cluster. What cannot be understood becomes a gap.
 */
void gt_tensorflow_decode(const struct gt_look *look, bool read_heap);

#endif
