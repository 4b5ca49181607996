/* Protobuf's text format. */
#ifndef GT_KERNELS_TEXT_H
#define GT_KERNELS_TEXT_H
#include "common/base/error.h"
#include "inspector/kernels/read/wire.h"

/** What follows any byte order mark, white space and comments. */
struct gt_span gt_text_skip_preamble(struct gt_span text);

/** Write the fields of @p text that @p type declares. An error gives the line and column. */
bool gt_text_to_wire(const ProtobufCMessageDescriptor *type, struct gt_span text,
		     struct gt_wire_out *out, GError **error);

#endif
