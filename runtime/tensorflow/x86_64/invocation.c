#include "runtime/tensorflow/invocation.h"

#include "runtime/tensorflow/memory.h"
#include "runtime/tensorflow/x86_64/registers.h"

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
	struct gt_tfprobe_return_registers (*real)(GT_TFPROBE_ALL_PARAMETERS) =
		(struct gt_tfprobe_return_registers(*)(
			GT_TFPROBE_ALL_PARAMETERS))invocation->binding->real;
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
