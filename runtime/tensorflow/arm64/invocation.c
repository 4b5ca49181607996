#include "runtime/tensorflow/invocation.h"

/* No Status has this value: it is neither an address nor an inlined code. */
#define UNWRITTEN UINT64_MAX

/** In registers.S: call @p real with the saved arguments, and with @p result_place in x8. */
struct gt_tfprobe_return_registers gt_tfprobe_repeat(const struct gt_tfprobe_invocation *invocation,
						     gt_tfprobe_function real,
						     uint64_t *result_place);

/*
 * GCC returns a Status through x8. Clang returns Abseil's in x0, and the caller's x8 is then
 * garbage. So the function gets a place of ours, and the caller's is written only if that was.
 */
uint64_t gt_tfprobe_invoke(struct gt_tfprobe_invocation *invocation)
{
	uint64_t status = UNWRITTEN;
	invocation->result = gt_tfprobe_repeat(invocation, invocation->binding->real, &status);
	if (status == UNWRITTEN)
		return invocation->result.first;
	*invocation->result_place = status;
	return status;
}

uint64_t gt_tfprobe_invocation_this(const struct gt_tfprobe_invocation *invocation)
{
	return invocation->words[0];
}
