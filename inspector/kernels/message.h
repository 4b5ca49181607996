/*
 * Reading a protobuf message. The fields that the schema declares are first copied, within limits,
 * and protobuf-c unpacks only that copy. Given the whole file, it would copy every weight, recurse
 * without bound, and not say where the file is damaged.
 */
#ifndef GT_KERNELS_MESSAGE_H
#define GT_KERNELS_MESSAGE_H
#include "common/base/error.h"
#include "inspector/kernels/wire.h"

/** Returns true if it has written something in place of @p field, or wants the field dropped. */
typedef bool gt_message_hook(struct gt_wire_out *out, const ProtobufCFieldDescriptor *declared,
			     const struct gt_wire_field *field);

/**
 * The result does not point into @p bytes. An error gives the position, and no file name. @p hook
 * may be NULL.
 */
void *gt_message_read(const ProtobufCMessageDescriptor *type, struct gt_bytes bytes,
		      gt_message_hook *hook, GError **error);

/** Unpack @p bytes that are known to be within the limits. */
void *gt_message_unpack(const ProtobufCMessageDescriptor *type, const GByteArray *bytes,
			GError **error);
void gt_message_free(void *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProtobufCMessage, gt_message_free)

#endif
