/* A tensor's contents are not kept. Only a mark records whether any element is not zero. */
#ifndef GT_KERNELS_WEIGHTS_H
#define GT_KERNELS_WEIGHTS_H
#include "inspector/kernels/tensorflow/read/tensorflow.pb-c.h"
#include "inspector/kernels/wire.h"

/** Whether @p field, which may be NULL, holds the elements of a tensor. */
bool gt_weights_are_in_field(const ProtobufCFieldDescriptor *field);

/** Whether all @p bytes are zero. More than GT_MAX_ZERO_BYTES count as not zero. */
bool gt_weights_are_zero(struct gt_bytes bytes);

/** Record that @p field holds something other than zero. */
void gt_weights_mark(struct gt_wire_out *out, const ProtobufCFieldDescriptor *field);

/** Whether a tensor of floats or doubles is all zero. False for NULL. */
bool gt_tfproto_tensor_is_zero(const Tf__Tensor *tensor);

#endif
