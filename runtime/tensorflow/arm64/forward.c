/* Capturing a call on arm64, with the help of registers.S. */
#include "runtime/tensorflow/forward.h"

#include <stddef.h>

#include "runtime/tensorflow/arm64/registers.h"
#include "runtime/tensorflow/calls.h"

_Static_assert(offsetof(struct gt_tfprobe_invocation, words) == GT_AT_WORDS &&
		       offsetof(struct gt_tfprobe_invocation, reals) == GT_AT_REALS &&
		       offsetof(struct gt_tfprobe_invocation, stack) == GT_AT_STACK &&
		       offsetof(struct gt_tfprobe_invocation, result_place) == GT_AT_RESULT_PLACE &&
		       sizeof(struct gt_tfprobe_invocation) <= GT_INVOCATION_BYTES &&
		       sizeof(struct gt_tfprobe_stack_arguments) == GT_STACK_BYTES &&
		       GT_MOST_BINDINGS == GT_STUBS,
	       "registers.h is out of date");

/** One entry for each binding. Each saves its arguments and calls gt_tfprobe_on_captured(). */
void gt_tfprobe_stubs(void);

__attribute__((used, visibility("hidden"))) struct gt_tfprobe_return_registers
gt_tfprobe_on_captured(struct gt_tfprobe_invocation *invocation, unsigned index)
{
	invocation->binding = &gt_tfprobe_bindings[index];
	gt_tfprobe_intercept(invocation);
	return invocation->result;
}

gt_tfprobe_function gt_tfprobe_forwarder(unsigned index)
{
	return (gt_tfprobe_function)((uintptr_t)gt_tfprobe_stubs +
				     (uintptr_t)index * GT_STUB_BYTES);
}
