/*
 * Calling a function that returns a Status without knowing its parameters. Every argument register
 * and enough of the stack are passed on untouched, and so is the result.
 */
#ifndef GT_TFPROBE_INVOCATION_H
#define GT_TFPROBE_INVOCATION_H
#include "runtime/tensorflow/bindings.h"

/*
 * More than enough: the longest known list, of KernelAndDevice::Run, has four words on the stack.
 */
struct gt_tfprobe_stack_arguments {
	uint64_t words[24];
};

struct gt_tfprobe_return_registers {
	uint64_t first, second;
};

struct gt_tfprobe_invocation {
	const struct gt_tfprobe_binding *binding;
	uint64_t words[8]; /**< x86-64 uses six. */
	double reals[8];
	const struct gt_tfprobe_stack_arguments *stack;
	struct gt_tfprobe_return_registers result;
	uint64_t *result_place; /**< On arm64 only: register x8. */
};

/** Call the real function, and return the word that is its Status. */
uint64_t gt_tfprobe_invoke(struct gt_tfprobe_invocation *invocation);

/** The `this` pointer of a method. Valid only after gt_tfprobe_invoke(). */
uint64_t gt_tfprobe_invocation_this(const struct gt_tfprobe_invocation *invocation);

#endif
