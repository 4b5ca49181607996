/* Arithmetic, with a kernel for each element type. */
#include "runtime/executor/registry.h"

// A kernel that sets each element of `out` from element i of `a` and the scalar `b`.
#define WITH_SCALAR(function, out_type, assignment)                                                \
	static enum ex_outcome function(struct ex_op *op)                                          \
	{                                                                                          \
		const struct ex_tensor *a = op->inputs[0], *b = op->inputs[1];                     \
		if (b->count != 1)                                                                 \
			return ex_op_fail(op, "input 1 of %s is not a scalar", op->def->name);     \
		struct ex_tensor *out = &op->outputs[0];                                           \
		*out = (struct ex_tensor){ .type = (out_type), .count = a->count };                \
		for (uint32_t i = 0; i < a->count; i++)                                            \
			(assignment);                                                              \
		return EX_DONE;                                                                    \
	}

WITH_SCALAR(mul_float, EX_FLOAT, out->floats[i] = a->floats[i] * b->floats[0])
WITH_SCALAR(mul_int32, EX_INT32, out->ints[i] = (int32_t)((int64_t)a->ints[i] * b->ints[0]))
WITH_SCALAR(less_float, EX_INT32, out->ints[i] = a->floats[i] < b->floats[0])
WITH_SCALAR(less_int32, EX_INT32, out->ints[i] = a->ints[i] < b->ints[0])

static enum ex_outcome sum_squares(struct ex_op *op)
{
	float sum = 0;
	for (uint32_t i = 0; i < op->inputs[0]->count; i++)
		sum += op->inputs[0]->floats[i] * op->inputs[0]->floats[i];
	op->outputs[0] = ex_float(sum);
	return EX_DONE;
}

const struct ex_kernel ex_math_kernels[] = {
	{ "Mul", "MulOp<float>", mul_float, EX_FLOAT, .inputs = { EX_ANY, EX_ANY },
	  .output_count = 1 },
	{ "Mul", "MulOp<int32>", mul_int32, EX_INT32, .inputs = { EX_ANY, EX_ANY },
	  .output_count = 1 },
	{ "Less", "LessOp<float>", less_float, EX_FLOAT, .inputs = { EX_ANY, EX_ANY },
	  .output_count = 1 },
	{ "Less", "LessOp<int32>", less_int32, EX_INT32, .inputs = { EX_ANY, EX_ANY },
	  .output_count = 1 },
	{ "SumSquares", "SumSquaresOp<float>", sum_squares, EX_FLOAT, .inputs = { EX_ANY },
	  .output_count = 1 },
	{ 0 },
};
