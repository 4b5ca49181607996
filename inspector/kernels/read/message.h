/*
 * Reading a message, binary or text. Both readers write just the declared fields anew, within
 * limits, and protobuf-c unpacks that. Given the file itself, it would copy every weight, recurse
 * without bound, and not say where a fault is.
 */
#ifndef GT_KERNELS_MESSAGE_H
#define GT_KERNELS_MESSAGE_H
#include "common/base/error.h"
#include "inspector/kernels/read/tensorflow.pb-c.h"
#include "inspector/kernels/read/wire.h"

/** The result does not point into @p bytes. An error gives the position, and no file name. */
void *gt_message_read(const ProtobufCMessageDescriptor *type, struct gt_span bytes, bool is_text,
		      GError **error);
void gt_message_free(void *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProtobufCMessage, gt_message_free)

#endif
