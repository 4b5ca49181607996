/* The pool that each worker belongs to. */
#include "common/base/text.h"
#include "inspector/frameworks/tensorflow/decoder.h"

#define POOL_NAME_REACH (16 * GT_WORD)

bool gt_tf_is_lambda(const char *function)
{
	return GT_MATCHES(function, "*{lambda*", "*::$_*");
}

char *gt_tf_pool_name(struct gt_tf_decoder *decoder, uint64_t pool)
{
	struct gt_string name;
	for (uint64_t at = pool + GT_WORD; at < pool + POOL_NAME_REACH; at += GT_WORD)
		if (gt_string_read(decoder->peek, at, &name) && name.text[0])
			return g_strdup(name.text);
	return g_strdup("unnamed");
}

/* A worker keeps `this` in a register that the frames below its loop have saved. */
static void find_pool(struct gt_tf_decoder *decoder, const struct gt_sample *sample,
		      struct gt_thread *thread)
{
	const struct gt_stack *stack = decoder->look->process->stacks->pdata[thread->stack];
	unsigned loop = 0;
	while (!(gt_stack_frame(stack, loop)->facts.kinds & GT_FRAME_POOL_LOOP))
		loop++;
	uint64_t word;
	for (uint64_t at = gt_frame_end(sample, (int)loop) - GT_WORD;
	     !thread->pool && gt_sample_word(sample, at, &word); at -= GT_WORD)
		if (gt_tf_kind_of(decoder, word) == GT_TF_POOL) {
			thread->pool_id = word;
			thread->pool = gt_tf_pool_name(decoder, word);
		}
}

void gt_tf_decode_threads(struct gt_tf_decoder *decoder)
{
	gt_each(struct gt_sample, sample, decoder->look->samples) {
		struct gt_thread *thread = gt_look_thread(decoder->look, sample);
		const struct gt_stack *stack = decoder->look->process->stacks->pdata[thread->stack];
		// A running thread whose stack was not taken is assumed to belong to a pool.
		if (stack->kinds & GT_FRAME_POOL_LOOP)
			find_pool(decoder, sample, thread);
		else if (sample->stop_was_forbidden && !sample->stack_bytes &&
			 sample->tid != decoder->target->pid && !thread->python_name)
			thread->role = GT_ROLE_POOL;
		gt_tf_find_stages(decoder, sample, thread);
	}
}

const struct gt_sample *gt_tf_stack_owner(const struct gt_tf_decoder *decoder, uint64_t address)
{
	const struct gt_mapping *mapping = gt_target_mapping(decoder->target, address);
	gt_each(struct gt_sample, sample, decoder->look->samples)
		if (mapping &&
		    sample->stack_start - mapping->start < mapping->end - mapping->start &&
		    address < gt_sample_frames_end(sample))
			return sample;
	return NULL;
}
