/*
 * Wrapping a function that returns a Status, whatever its parameters: every register and enough
 * of the stack are passed on untouched, and so is the result.
 */
#ifndef GT_PROBE_FORWARD_H
#define GT_PROBE_FORWARD_H
#include "runtime/tensorflow/hooks.h"

struct gt_result {
	uint64_t first, second;
};

struct gt_invocation {
	const struct gt_binding *binding;
	uint64_t words[6];
	double reals[8];
	const struct gt_stack_arguments *stack;
	struct gt_result result;
};

/** Call the real function, and return the word that is its Status. */
uint64_t gt_invoke(struct gt_invocation *invocation);

/** After gt_invoke(), the object of a method. */
uint64_t gt_invocation_this(const struct gt_invocation *invocation);

/** What the hook does. It calls gt_invoke() exactly once. Defined in calls.c. */
void gt_around(struct gt_invocation *invocation);

#endif
