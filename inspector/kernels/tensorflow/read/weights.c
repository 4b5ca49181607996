#include "inspector/kernels/tensorflow/read/weights.h"

#include "inspector/kernels/limits.h"

bool gt_weights_are_in_field(const ProtobufCFieldDescriptor *field)
{
	return field && field->type == PROTOBUF_C_TYPE_BOOL &&
	       field == protobuf_c_message_descriptor_get_field(&tf__tensor__descriptor, field->id);
}

bool gt_weights_are_zero(struct gt_bytes bytes)
{
	if (bytes.end - bytes.at > GT_MAX_ZERO_BYTES)
		return false;
	while (bytes.at < bytes.end && !*bytes.at)
		bytes.at++;
	return bytes.at == bytes.end;
}

void gt_weights_mark(struct gt_wire_out *out, const ProtobufCFieldDescriptor *field)
{
	// The field may occur once per element, and one mark is enough.
	if (out->marked_end == out->bytes->len)
		return;
	gt_wire_put_tag(out, field->id, PROTOBUF_C_WIRE_TYPE_VARINT);
	gt_wire_put_varint(out, true);
	out->marked_end = out->bytes->len;
}

bool gt_tfproto_tensor_is_zero(const Tf__Tensor *tensor)
{
	return tensor && !tensor->tensor_content && !tensor->float_val && !tensor->double_val;
}
