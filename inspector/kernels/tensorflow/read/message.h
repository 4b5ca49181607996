/*
 * Reading a protobuf message, binary or text. The fields that the schema declares are first copied,
 * within limits, and protobuf-c unpacks only that copy. Given the whole file, it would copy every
 * weight, recurse without bound, and not say where the file is damaged.
 */
#ifndef GT_KERNELS_MESSAGE_H
#define GT_KERNELS_MESSAGE_H
#include "common/base/error.h"
#include "inspector/kernels/tensorflow/read/tensorflow.pb-c.h"
#include "inspector/kernels/wire.h"

/** The result does not point into @p bytes. An error gives the position, and no file name. */
void *gt_tfproto_read(const ProtobufCMessageDescriptor *type, struct gt_bytes bytes, bool is_text,
		      GError **error);
void gt_tfproto_free(void *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProtobufCMessage, gt_tfproto_free)

#endif
