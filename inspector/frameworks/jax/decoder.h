/* Shared by the parts of the JAX decoder, which reads only stacks and Python's objects. */
#ifndef GT_JAX_DECODER_H
#define GT_JAX_DECODER_H
#include "inspector/frameworks/framework.h"

void gt_jax_decode(const struct gt_look *look, GPtrArray *images, enum gt_depth depth);

#endif
