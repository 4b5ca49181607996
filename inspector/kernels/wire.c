#include "inspector/kernels/wire.h"

#include "inspector/kernels/limits.h"

enum {
	LENGTH_BYTES = 5,
	MORE = 0x80,
	LARGEST_NUMBER = (1 << 29) - 1,
};

static enum gt_wire_status take_varint(struct gt_bytes *span, uint64_t *ret)
{
	*ret = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		if (span->at == span->end)
			return GT_WIRE_TRUNCATED;
		*ret |= (uint64_t)(*span->at & (MORE - 1)) << shift;
		if (*span->at++ < MORE)
			return GT_WIRE_FIELD;
	}
	return GT_WIRE_INVALID;
}

enum gt_wire_status gt_wire_next(struct gt_bytes *span, struct gt_wire_field *ret)
{
	uint64_t tag, length = 0, ignored;
	enum gt_wire_status status = take_varint(span, &tag);
	*ret = (struct gt_wire_field){ (uint32_t)(tag >> 3), tag & 7, { span->at, span->at } };
	if (status != GT_WIRE_FIELD)
		return status;
	if (tag >> 3 == 0 || tag >> 3 > LARGEST_NUMBER)
		return GT_WIRE_INVALID;
	switch (ret->type) {
	case PROTOBUF_C_WIRE_TYPE_VARINT:
		status = take_varint(span, &ignored);
		break;
	case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
		status = take_varint(span, &length);
		ret->value.at = span->at;
		break;
	case PROTOBUF_C_WIRE_TYPE_64BIT:
		length = sizeof(uint64_t);
		break;
	case PROTOBUF_C_WIRE_TYPE_32BIT:
		length = sizeof(uint32_t);
		break;
	default:
		return GT_WIRE_INVALID;
	}
	uint64_t left = (uint64_t)(span->end - span->at);
	ret->value.end = span->at += MIN(length, left);
	return status == GT_WIRE_FIELD && length > left ? GT_WIRE_TRUNCATED : status;
}

ProtobufCWireType gt_wire_type_of(const ProtobufCFieldDescriptor *field)
{
	switch (field->type) {
	case PROTOBUF_C_TYPE_STRING:
	case PROTOBUF_C_TYPE_BYTES:
	case PROTOBUF_C_TYPE_MESSAGE:
		return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
	case PROTOBUF_C_TYPE_FLOAT:
		return PROTOBUF_C_WIRE_TYPE_32BIT;
	default:
		return PROTOBUF_C_WIRE_TYPE_VARINT;
	}
}

void gt_wire_put_varint(struct gt_wire_out *out, uint64_t value)
{
	for (; value >= MORE; value >>= 7)
		g_byte_array_append(out->bytes, &(uint8_t){ (uint8_t)value | MORE }, 1);
	g_byte_array_append(out->bytes, &(uint8_t){ (uint8_t)value }, 1);
}

void gt_wire_put_tag(struct gt_wire_out *out, uint32_t number, ProtobufCWireType type)
{
	gt_wire_put_varint(out, (uint64_t)number << 3 | type);
}

/* A varint may be padded, so five bytes are reserved for the length before it is known. */
unsigned gt_wire_open(struct gt_wire_out *out, uint32_t number)
{
	gt_wire_put_tag(out, number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
	out->messages++;
	return g_byte_array_set_size(out->bytes, out->bytes->len + LENGTH_BYTES)->len;
}

void gt_wire_close(struct gt_wire_out *out, unsigned start)
{
	unsigned length = out->bytes->len - start;
	for (unsigned left = LENGTH_BYTES; left > 0; left--, length >>= 7)
		out->bytes->data[start - left] = (length & (MORE - 1)) | (left > 1 ? MORE : 0);
}

const char *gt_wire_limit_error(const struct gt_wire_out *out, size_t more, unsigned depth)
{
	if (depth > GT_MAX_MESSAGE_DEPTH)
		return "messages are nested more than 100 deep";
	if (more > GT_MAX_KEPT_BYTES || out->bytes->len + more > GT_MAX_KEPT_BYTES)
		return "it is larger than 256 MiB even without its weights";
	return out->messages > GT_MAX_MESSAGES ? "it has more than 16 million fields" : NULL;
}
