#include "runtime/tensorflow/forward.h"

#include "runtime/tensorflow/calls.h"
#include "runtime/tensorflow/x86_64/registers.h"

#define FORWARDER(row, column)                                                                     \
	static struct gt_tfprobe_return_registers forward_##row##column(GT_TFPROBE_ALL_PARAMETERS) \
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
