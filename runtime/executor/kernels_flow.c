/* Kernels that move values into, through and out of a graph. */
#include "runtime/executor/registry.h"

static enum ex_outcome constant(struct ex_op *op)
{
	op->outputs[0] = op->def->value;
	return EX_DONE;
}

static enum ex_outcome argument(struct ex_op *op)
{
	if (!op->argument || op->argument->type != op->def->type ||
	    op->argument->count > EX_MAX_ELEMENTS)
		return ex_op_fail(op, "Arg[%u] must be fed a tensor of type %s", op->def->index,
				  ex_type_name(op->def->type));
	op->outputs[0] = *op->argument;
	return EX_DONE;
}

static enum ex_outcome forward(struct ex_op *op)
{
	op->outputs[0] = *op->inputs[0];
	return EX_DONE;
}

// As in TensorFlow, output 0 is the false branch and output 1 the true one.
static enum ex_outcome choose_branch(struct ex_op *op)
{
	if (op->inputs[1]->count != 1)
		return ex_op_fail(op, "the predicate of %s is not a scalar", op->def->name);
	op->outputs[op->inputs[1]->ints[0] != 0] = *op->inputs[0];
	return EX_DONE;
}

const struct ex_kernel ex_flow_kernels[] = {
	{ "Const", "ConstOp", constant, EX_ANY, .output_count = 1 },
	{ "Arg", "ArgOp", argument, EX_ANY, .output_count = 1 },
	{ "Identity", "IdentityOp", forward, EX_ANY, .inputs = { EX_ANY }, .output_count = 1 },
	{ "Retval", "RetvalOp", forward, EX_ANY, .inputs = { EX_ANY }, .action = GT_RT_OUTPUT },
	{ "Switch", "SwitchOp", choose_branch, EX_ANY, .inputs = { EX_ANY, EX_INT32 },
	  .output_count = 2, .action = GT_RT_SWITCH },
	// The step hands a Merge its first live value as input 0.
	{ "Merge", "MergeOp", forward, EX_ANY, .inputs = { EX_ANY, EX_ANY }, .output_count = 1,
	  .action = GT_RT_MERGE },
	{ 0 },
};
