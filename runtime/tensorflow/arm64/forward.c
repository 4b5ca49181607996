/* Capturing and repeating a call on arm64, with the help of registers.S. */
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

/* No Status has this value: it is neither an address nor an inlined code. */
#define UNWRITTEN UINT64_MAX

/** One entry for each binding. Each saves its arguments and calls gt_tfprobe_on_captured(). */
void gt_tfprobe_stubs(void);

/** Call @p real with the saved arguments, and with @p result_place in x8. */
struct gt_tfprobe_return_registers gt_tfprobe_repeat(const struct gt_tfprobe_invocation *invocation,
						     gt_tfprobe_function real,
						     uint64_t *result_place);

__attribute__((used, visibility("hidden"))) struct gt_tfprobe_return_registers
gt_tfprobe_on_captured(struct gt_tfprobe_invocation *invocation, unsigned index)
{
	invocation->binding = &gt_tfprobe_bindings[index];
	gt_tfprobe_intercept(invocation);
	return invocation->result;
}

gt_tfprobe_function gt_tfprobe_forwarder(unsigned index)
{
	return (gt_tfprobe_function)((uintptr_t)gt_tfprobe_stubs + (uintptr_t)index * GT_STUB_BYTES);
}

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
