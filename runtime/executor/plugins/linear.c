/* A plugin with the kernels of least-squares regression. Examples are the rows of a matrix. */
#include "runtime/executor/kernel.h"

// examples × weights - labels
static enum ex_outcome residuals(struct ex_op *op)
{
	const struct ex_tensor *examples = op->inputs[0], *weights = op->inputs[1];
	const struct ex_tensor *labels = op->inputs[2];
	if (examples->count != labels->count * weights->count)
		return ex_op_fail(op, "%s needs a row of examples for each label", op->def->name);

	struct ex_tensor *out = &op->outputs[0];
	*out = (struct ex_tensor){ .type = EX_FLOAT, .count = labels->count };
	const float *element = examples->floats;
	for (uint32_t row = 0; row < labels->count; row++) {
		out->floats[row] = -labels->floats[row];
		for (uint32_t column = 0; column < weights->count; column++)
			out->floats[row] += *element++ * weights->floats[column];
	}
	return EX_DONE;
}

// The gradient of the mean squared residual: 2 / rows × transposed examples × residuals
static enum ex_outcome gradient(struct ex_op *op)
{
	const struct ex_tensor *examples = op->inputs[0], *errors = op->inputs[1];
	uint32_t rows = errors->count;
	if (rows == 0 || examples->count % rows != 0)
		return ex_op_fail(op, "%s needs a row of examples for each residual",
				  op->def->name);

	struct ex_tensor *out = &op->outputs[0];
	*out = (struct ex_tensor){ .type = EX_FLOAT, .count = examples->count / rows };
	const float *element = examples->floats;
	for (uint32_t row = 0; row < rows; row++) {
		for (uint32_t column = 0; column < out->count; column++)
			out->floats[column] += 2 * *element++ * errors->floats[row] / (float)rows;
	}
	return EX_DONE;
}

static const struct ex_kernel kernels[] = {
	{ "LinearResiduals", "LinearResidualsOp<float>", residuals, EX_FLOAT,
	  .inputs = { EX_FLOAT, EX_FLOAT, EX_FLOAT }, .output_count = 1 },
	{ "LinearGradient", "LinearGradientOp<float>", gradient, EX_FLOAT,
	  .inputs = { EX_FLOAT, EX_FLOAT }, .output_count = 1 },
	{ 0 },
};

const struct ex_plugin ex_plugin = { EX_PLUGIN_ABI, kernels };
