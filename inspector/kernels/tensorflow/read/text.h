/* Protobuf's text format. */
#ifndef GT_KERNELS_TEXT_H
#define GT_KERNELS_TEXT_H
#include "common/base/error.h"
#include "inspector/kernels/wire.h"

/** Write the fields of @p text that @p type declares. An error gives the line and column. */
bool gt_tfproto_text_to_wire(const ProtobufCMessageDescriptor *type, struct gt_bytes text,
			     struct gt_wire_out *out, GError **error);

#endif
