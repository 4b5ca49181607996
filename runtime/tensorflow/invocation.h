/*
 * Wrapping a function that returns a Status, whatever its parameters: every register and enough
 * of the stack are passed on untouched, and so is the result.
 */
#ifndef GT_PROBE_INVOCATION_H
#define GT_PROBE_INVOCATION_H
#include "runtime/tensorflow/bindings.h"

/* The longest list so far, that of KernelAndDevice::Run, has four words on the stack. */
struct gt_stack_arguments {
	uint64_t words[24];
};

#define GT_TFPROBE_ALL_PARAMETERS                                                                  \
	uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double s,          \
		double t, double u, double v, double w, double x, double y, double z,              \
		struct gt_stack_arguments stack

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

#endif
