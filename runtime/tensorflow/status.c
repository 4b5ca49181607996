#include "runtime/tensorflow/status.h"

#include "common/freestanding/glob.h"
#include "runtime/tensorflow/bindings.h"
#include "runtime/tensorflow/memory.h"

enum {
	CANCELLED = 1,
	OUT_OF_RANGE = 11,
	LARGEST_INLINED = 4095, /**< Abseil keeps a code with no message in the word itself. */
	INLINED_CODE_SHIFT = 2,
};

static bool is_absl(void)
{
	for (int i = 0; i < GT_MOST_BINDINGS; i++)
		if (gt_tfprobe_bindings[i].hook &&
		    gt_tfprobe_bindings[i].hook->purpose == GT_FOR_STEP_BEGIN)
			return gt_tfprobe_bindings[i].takes_absl_status;
	return false;
}

static enum gt_rt_error_kind kind_of(int32_t code, const char *message)
{
	if (code == CANCELLED || code == OUT_OF_RANGE)
		return GT_RT_ERROR_EXPECTED;
	if (GT_MATCHES(message, "*does not have value*", "*tensor returned for * was not valid*"))
		return GT_RT_ERROR_VALUE_MISSING;
	return GT_MATCHES(message, "*No OpKernel was registered*", "*No registered * OpKernel*",
			  "*Could not find device for node*",
			  "*Could not find valid device for node*")
		       ? GT_RT_ERROR_NO_KERNEL
		       : GT_RT_ERROR_OTHER;
}

/* Messages refer to a node as "{{node NAME}}". */
static const char *find_node(struct gt_tfprobe_status *status)
{
	const char *mark = strstr(status->message.text, "{{node ");
	if (!mark)
		return NULL;
	const char *name = mark + strlen("{{node ");
	size_t length = strcspn(name, "}");
	memcpy(status->node, name, length);
	status->node[length] = '\0';
	return status->node;
}

/* A Status points to {code, message}, or in Abseil to {reference count, code, message}. */
void gt_tfprobe_status_read(uint64_t word, struct gt_tfprobe_status *ret)
{
	uint64_t state = word & ~UINT64_C(1);
	bool is_inlined = word <= LARGEST_INLINED;
	int32_t code =
		is_inlined ? (int32_t)(word >> INLINED_CODE_SHIFT)
			   : gt_peek_int(&gt_tfprobe_memory, state + (is_absl() ? sizeof code : 0));
	if (is_inlined || !gt_string_read_start(&gt_tfprobe_memory, state + GT_WORD, &ret->message))
		ret->message.text[0] = '\0';
	const char *node = find_node(ret);
	ret->error = (struct gt_rt_error){ sizeof ret->error, kind_of(code, ret->message.text),
					   ret->message.text, node };
}
