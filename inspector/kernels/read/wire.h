/* Protobuf's wire format: taking fields apart in place, and writing the ones that are kept. */
#ifndef GT_KERNELS_WIRE_H
#define GT_KERNELS_WIRE_H
#include <protobuf-c/protobuf-c.h>

#include "common/base/base.h"

struct gt_span {
	const uint8_t *at, *end;
};

struct gt_wire_field {
	uint32_t number;
	ProtobufCWireType type;
	struct gt_span value; /**< Without tag or length. What there is of it, if it is cut. */
};

enum gt_wire_status {
	GT_WIRE_FIELD,
	GT_WIRE_CUT,
	GT_WIRE_INVALID,
};

/** Take the next field off @p span, which is not empty. */
enum gt_wire_status gt_wire_next(struct gt_span *span, struct gt_wire_field *ret);

/** How a single value of @p field is written. */
ProtobufCWireType gt_wire_type_of(const ProtobufCFieldDescriptor *field);

/** The declared part of a message. */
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

/** Why @p more bytes at @p depth would be too much, or NULL. */
const char *gt_wire_refusal(const struct gt_wire_out *out, size_t more, unsigned depth);

#endif
