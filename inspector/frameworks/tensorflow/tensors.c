/* The two kinds of tensor that say what a kernel waits for: resource handles and integer keys. */
#include <string.h>

#include "inspector/frameworks/tensorflow/decoder.h"

// A Tensor is {16 bytes of shape and type, element count, buffer}; a TensorValue {mutex, Tensor *}.
enum {
	TENSOR_TYPE = 13,
	TENSOR_ELEMENTS = 16,
	TENSOR_BUFFER = 24,
	TENSOR_SIZE = 32
};
enum {
	VALUE_TENSOR = 8,
	VALUE_SIZE = 16,
	BUFFER_DATA = 16
};
enum {
	DT_INT32 = 3,
	DT_RESOURCE = 20
};
enum {
	MOST_INPUTS = 1 << 16
};

#define PARAMS_REACH (32 * GT_WORD)
#define CALL_FRAME_REACH (16 * GT_WORD)

/* An empty tensor has no buffer, so only the wanted tensor of a list can be checked. */
static bool is_tensor(struct gt_tf_decoder *decoder, uint64_t tensor)
{
	return gt_tf_kind_of(decoder, gt_tf_word(decoder, tensor + TENSOR_BUFFER)) == GT_TF_BUFFER;
}

static uint64_t scalar_data(struct gt_tf_decoder *decoder, uint64_t tensor, uint64_t type)
{
	if (!is_tensor(decoder, tensor) ||
	    gt_peek_number(decoder->peek, tensor + TENSOR_TYPE, 1) != type ||
	    gt_tf_word(decoder, tensor + TENSOR_ELEMENTS) != 1)
		return 0;
	return gt_tf_word(decoder, gt_tf_word(decoder, tensor + TENSOR_BUFFER) + BUFFER_DATA);
}

char *gt_tf_resource_name(const char *stored)
{
	size_t digits = stored[0] == '_' ? strspn(stored + 1, "0123456789") : 0;
	return g_strdup(digits && stored[digits + 1] == '_' ? stored + digits + 2 : stored);
}

/* A ResourceHandle starts with three strings: device, container and name. */
static char *handle_name(struct gt_tf_decoder *decoder, uint64_t tensor)
{
	struct gt_string text;
	uint64_t handle = scalar_data(decoder, tensor, DT_RESOURCE);
	if (!handle || !gt_string_read(decoder->peek, handle, &text) ||
	    !gt_string_read(decoder->peek, handle + 2 * text.footprint, &text) || !text.text[0])
		return NULL;
	return gt_tf_resource_name(text.text);
}

static uint64_t tensor_among(struct gt_tf_decoder *decoder, uint64_t values, uint64_t count,
			     uint64_t slot)
{
	uint64_t tensor = gt_tf_word(decoder, values + slot * VALUE_SIZE + VALUE_TENSOR);
	return slot < count && count <= MOST_INPUTS && is_tensor(decoder, tensor) ? tensor : 0;
}

/*
 * Params hold their inputs as a span, or before 2.10 as a pointer to a vector. A flag follows that
 * pointer, and with its stale padding it can pass for a span's count.
 */
static uint64_t input_tensor(struct gt_tf_decoder *decoder,
			     const struct gt_tf_running_kernel *kernel, uint64_t slot)
{
	uint64_t tensor = 0;
	for (uint64_t at = kernel->kernel_field;
	     !tensor && at < kernel->kernel_field + PARAMS_REACH; at += GT_WORD) {
		uint64_t pointer = gt_tf_word(decoder, at), values;
		uint64_t count = gt_inlined_vector_read(decoder->peek, pointer, &values);
		tensor = tensor_among(decoder, pointer, gt_tf_word(decoder, at + GT_WORD), slot);
		if (!tensor)
			tensor = tensor_among(decoder, values, count, slot);
	}
	return tensor;
}

char *gt_tf_input_resource(struct gt_tf_decoder *decoder, const struct gt_tf_running_kernel *kernel,
			   uint64_t slot)
{
	return handle_name(decoder, input_tensor(decoder, kernel, slot));
}

int64_t gt_tf_input_integer(struct gt_tf_decoder *decoder,
			    const struct gt_tf_running_kernel *kernel, uint64_t slot)
{
	uint64_t data = scalar_data(decoder, input_tensor(decoder, kernel, slot), DT_INT32);
	return data ? gt_peek_int(decoder->peek, data) : GT_ABSENT;
}

char *gt_tf_argument_resource(struct gt_tf_decoder *decoder, const struct gt_tf_run *run,
			      uint64_t index)
{
	uint64_t frame = gt_tf_word(decoder, run->executor_field - GT_WORD);
	if (gt_tf_kind_of(decoder, frame) != GT_TF_CALL_FRAME)
		return NULL;
	for (uint64_t at = frame + GT_WORD; at < frame + CALL_FRAME_REACH; at += GT_WORD) {
		uint64_t arguments, count = gt_inlined_vector_read(decoder->peek, at, &arguments);
		uint64_t tensor = arguments + index * TENSOR_SIZE;
		if (index < count && count <= MOST_INPUTS && is_tensor(decoder, tensor))
			return handle_name(decoder, tensor);
	}
	return NULL;
}
