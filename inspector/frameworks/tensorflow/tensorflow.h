#ifndef GT_TENSORFLOW_H
#define GT_TENSORFLOW_H
#include "inspector/decode/depth.h"
#include "inspector/decode/look.h"

/**
 * If the target has TensorFlow, tell its threads apart, and add what else @p depth asks for.
 * What cannot be understood becomes a gap.
 */
void gt_tensorflow_decode(const struct gt_look *look, enum gt_depth depth);

#endif
