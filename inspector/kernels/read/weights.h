/* Of the contents of a tensor, all that is kept is whether any is not zero. */
#ifndef GT_KERNELS_WEIGHTS_H
#define GT_KERNELS_WEIGHTS_H
#include "inspector/kernels/read/tensorflow.pb-c.h"
#include "inspector/kernels/read/wire.h"

/** Takes NULL. */
bool gt_field_holds_weights(const ProtobufCFieldDescriptor *field);

/** It looks no further than the first byte that is not zero. Too many bytes count as not zero. */
bool gt_weights_are_zero(struct gt_span bytes);

/** Record that @p field holds something other than zero. */
void gt_weights_mark(struct gt_wire_out *out, const ProtobufCFieldDescriptor *field);

/** For a tensor of floats or doubles. Takes NULL. */
bool gt_tensor_is_zero(const Tf__Tensor *tensor);

#endif
