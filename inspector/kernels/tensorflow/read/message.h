/* Reading one of TensorFlow's messages, binary or text, without its weights. */
#ifndef GT_KERNELS_TENSORFLOW_MESSAGE_H
#define GT_KERNELS_TENSORFLOW_MESSAGE_H
#include "inspector/kernels/message.h"
#include "inspector/kernels/tensorflow/read/tensorflow.pb-c.h"

/** As gt_message_read(). Free the result with gt_message_free(). */
void *gt_tfproto_read(const ProtobufCMessageDescriptor *type, struct gt_bytes bytes, bool is_text,
		      GError **error);

#endif
