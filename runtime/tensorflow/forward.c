#include "runtime/tensorflow/forward.h"

#include "runtime/tensorflow/memory.h"

/* The longest list so far, that of KernelAndDevice::Run, has four words on the stack. */
struct gt_stack_arguments {
	uint64_t words[24];
};

#define PARAMETERS                                                                                 \
	uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double s,          \
		double t, double u, double v, double w, double x, double y, double z,              \
		struct gt_stack_arguments stack

/*
 * GCC returns a Status through a hidden first argument, which also comes back as the result.
 * Clang returns Abseil's in a register, where it cannot equal that argument, an object's address.
 */
static bool returns_in_memory(const struct gt_invocation *invocation)
{
	return invocation->result.first == invocation->words[0];
}

uint64_t gt_invoke(struct gt_invocation *invocation)
{
	struct gt_result (*real)(PARAMETERS) =
		(struct gt_result(*)(PARAMETERS))invocation->binding->real;
	const uint64_t *word = invocation->words;
	const double *number = invocation->reals;
	invocation->result = real(word[0], word[1], word[2], word[3], word[4], word[5], number[0],
				  number[1], number[2], number[3], number[4], number[5], number[6],
				  number[7], *invocation->stack);
	return returns_in_memory(invocation) ? gt_word_at(word[0]) : invocation->result.first;
}

uint64_t gt_invocation_this(const struct gt_invocation *invocation)
{
	return invocation->words[returns_in_memory(invocation)];
}

#define FORWARDER(row, column)                                                                     \
	static struct gt_result forward_##row##column(PARAMETERS)                                  \
	{                                                                                          \
		struct gt_invocation invocation = { &gt_bindings[(row)*8 + (column)],              \
						    { a, b, c, d, e, f },                          \
						    { s, t, u, v, w, x, y, z },                    \
						    .stack = &stack };                             \
		gt_around(&invocation);                                                            \
		return invocation.result;                                                          \
	}
#define ADDRESS(row, column) (gt_function) forward_##row##column,

// clang-format off
#define ROW(X, row) X(row, 0) X(row, 1) X(row, 2) X(row, 3) X(row, 4) X(row, 5) X(row, 6) X(row, 7)
#define ALL(X) ROW(X, 0) ROW(X, 1) ROW(X, 2) ROW(X, 3) ROW(X, 4) ROW(X, 5) ROW(X, 6) ROW(X, 7)
ALL(FORWARDER)
// clang-format on

gt_function gt_forwarder(unsigned index)
{
	static const gt_function forwarders[GT_MOST_BINDINGS] = { ALL(ADDRESS) };
	return forwarders[index];
}
