#include "inspector/kernels/tensorflow/read/message.h"

#include <string.h>

#include "inspector/kernels/tensorflow/read/text.h"
#include "inspector/kernels/tensorflow/read/weights.h"

/* A long StableHLO module is cut like any string, so what matters of the rest is noted first. */
static void note_module(struct gt_wire_out *out, struct gt_bytes module)
{
	static const char magic[] = "ML\xefR", call[] = "custom_call";
	const ProtobufCFieldDescriptor *mark = protobuf_c_message_descriptor_get_field_by_name(
		&tf__attr_value__descriptor, "is_plain_module");
	size_t size = (size_t)(module.end - module.at);
	if (size < sizeof magic || memcmp(module.at, magic, strlen(magic)) != 0 ||
	    memmem(module.at, size, call, strlen(call)))
		return;
	gt_wire_put_tag(out, mark->id, PROTOBUF_C_WIRE_TYPE_VARINT);
	gt_wire_put_varint(out, true);
}

static bool summarise(struct gt_wire_out *out, const ProtobufCFieldDescriptor *declared,
		      const struct gt_wire_field *field)
{
	if (declared->type == PROTOBUF_C_TYPE_BYTES && declared->label == PROTOBUF_C_LABEL_OPTIONAL)
		note_module(out, field->value);
	if (!gt_weights_are_in_field(declared))
		return false;
	if (!gt_weights_are_zero(field->value))
		gt_weights_mark(out, declared);
	return true;
}

void *gt_tfproto_read(const ProtobufCMessageDescriptor *type, struct gt_bytes bytes, bool is_text,
		      GError **error)
{
	if (!is_text)
		return gt_message_read(type, bytes, summarise, error);
	g_autoptr(GByteArray) kept = g_byte_array_sized_new(1);
	if (!gt_tfproto_text_to_wire(type, bytes, &(struct gt_wire_out){ .bytes = kept }, error))
		return NULL;
	return gt_message_unpack(type, kept, error);
}
