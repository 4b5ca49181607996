/* Protobuf's wire format: taking fields apart in place, and writing the ones that are kept. */
#ifndef GT_KERNELS_WIRE_H
#define GT_KERNELS_WIRE_H
#include <protobuf-c/protobuf-c.h>

#include "inspector/kernels/bytes.h"

struct gt_wire_field {
	uint32_t number;
	ProtobufCWireType type;
	struct gt_bytes value; /**< Without its tag and length. Shorter if it is truncated. */
};

enum gt_wire_status {
	GT_WIRE_FIELD,
	GT_WIRE_TRUNCATED,
	GT_WIRE_INVALID,
};

/** Take the next field off @p span, which is not empty. */
enum gt_wire_status gt_wire_next(struct gt_bytes *span, struct gt_wire_field *ret);

/** How a single value of @p field is written. */
ProtobufCWireType gt_wire_type_of(const ProtobufCFieldDescriptor *field);

/** A message that is being written, with only the fields that the schema declares. */
struct gt_wire_out {
	GByteArray *bytes;
	unsigned messages;
	unsigned marked_end; /**< The length after the last gt_weights_mark(). */
};

void gt_wire_put_varint(struct gt_wire_out *out, uint64_t value);
void gt_wire_put_tag(struct gt_wire_out *out, uint32_t number, ProtobufCWireType type);

/** Begin a field that has a length. Pass the result to gt_wire_close() after its contents. */
unsigned gt_wire_open(struct gt_wire_out *out, uint32_t number);
void gt_wire_close(struct gt_wire_out *out, unsigned start);

/** Returns which limit @p more bytes at @p depth would exceed, or NULL if none. */
const char *gt_wire_limit_error(const struct gt_wire_out *out, size_t more, unsigned depth);

#endif
