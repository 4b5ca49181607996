/* Capturing and repeating a call on x86-64, where C can name all that the convention uses. */
#include "runtime/tensorflow/forward.h"

#include "runtime/tensorflow/calls.h"
#include "runtime/tensorflow/memory.h"

#define ALL_PARAMETERS \
	uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double s, \
		double t, double u, double v, double w, double x, double y, double z, \
		struct gt_tfprobe_stack_arguments stack

#define FORWARDER(row, column)                                                                     \
	static struct gt_tfprobe_return_registers forward_##row##column(ALL_PARAMETERS) \
	{                                                                                          \
		struct gt_tfprobe_invocation invocation = {                                        \
			&gt_tfprobe_bindings[(row)*8 + (column)],                                  \
			{ a, b, c, d, e, f },                                                      \
			{ s, t, u, v, w, x, y, z },                                                \
			.stack = &stack                                                            \
		};                                                                                 \
		gt_tfprobe_intercept(&invocation);                                                 \
		return invocation.result;                                                          \
	}
#define ADDRESS(row, column) (gt_tfprobe_function) forward_##row##column,

// clang-format off
#define ROW(X, row) X(row, 0) X(row, 1) X(row, 2) X(row, 3) X(row, 4) X(row, 5) X(row, 6) X(row, 7)
#define ALL(X) ROW(X, 0) ROW(X, 1) ROW(X, 2) ROW(X, 3) ROW(X, 4) ROW(X, 5) ROW(X, 6) ROW(X, 7)
ALL(FORWARDER)
// clang-format on

gt_tfprobe_function gt_tfprobe_forwarder(unsigned index)
{
	static const gt_tfprobe_function forwarders[GT_MOST_BINDINGS] = { ALL(ADDRESS) };
	return forwarders[index];
}

/*
 * GCC returns a Status through a hidden first argument, which also comes back as the result.
 * Clang returns Abseil's in a register, where it cannot equal that argument, an object's address.
 */
static bool returns_in_memory(const struct gt_tfprobe_invocation *invocation)
{
	return invocation->result.first == invocation->words[0];
}

uint64_t gt_tfprobe_invoke(struct gt_tfprobe_invocation *invocation)
{
	struct gt_tfprobe_return_registers (*real)(ALL_PARAMETERS) =
		(struct gt_tfprobe_return_registers(*)(
			ALL_PARAMETERS))invocation->binding->real;
	const uint64_t *word = invocation->words;
	const double *number = invocation->reals;
	invocation->result = real(word[0], word[1], word[2], word[3], word[4], word[5], number[0],
				  number[1], number[2], number[3], number[4], number[5], number[6],
				  number[7], *invocation->stack);
	return returns_in_memory(invocation) ? gt_tfprobe_word_at(word[0])
					     : invocation->result.first;
}

uint64_t gt_tfprobe_invocation_this(const struct gt_tfprobe_invocation *invocation)
{
	return invocation->words[returns_in_memory(invocation)];
}
