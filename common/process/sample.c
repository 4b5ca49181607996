#include "common/process/sample.h"

#include <string.h>

#include "common/base/text.h"
#include "common/freestanding/limits.h"

void gt_sample_copy_stack(struct gt_sample *sample, const struct gt_target *target)
{
	sample->word_bytes = target->processor->word;
	sample->stack_start =
		sample->registers.value[target->processor->sp] & -target->processor->word;
	const struct gt_mapping *mapping = gt_target_mapping(target, sample->stack_start);
	size_t size = mapping ? MIN(mapping->end - sample->stack_start, GT_MAX_STACK_BYTES) : 0;
	sample->stack = g_realloc(sample->stack, size);
	sample->stack_bytes = gt_target_copy(target, sample->stack_start, sample->stack, size);
	sample->stack = g_realloc(sample->stack, sample->stack_bytes);
}

uint64_t gt_sample_frames_end(const struct gt_sample *sample)
{
	uint64_t end = sample->stack_start + sample->stack_bytes;
	if (!sample->complete)
		return end;
	return MIN(gt_sample_frame(sample, (int)sample->frames->len - 1)->sp, end);
}

bool gt_sample_word(const struct gt_sample *sample, uint64_t address, uint64_t *ret)
{
	uint64_t offset = address - sample->stack_start;
	if (offset >= sample->stack_bytes || offset % sample->word_bytes ||
	    sample->stack_bytes - offset < sample->word_bytes)
		return false;
	*ret = 0;
	memcpy(ret, sample->stack + offset, sample->word_bytes);
	return true;
}

int gt_sample_find(const struct gt_sample *sample, const char *const *patterns)
{
	for (int i = 0; i < (int)sample->frames->len; i++)
		if (gt_glob_matches(gt_sample_frame(sample, i)->function, patterns))
			return i;
	return GT_ABSENT;
}

bool gt_sample_red_zone_word(const struct gt_sample *sample, uint64_t address, uint64_t *ret)
{
	uint64_t offset = address - (sample->stack_start - sizeof sample->red_zone);
	if (!sample->has_red_zone || offset > sizeof sample->red_zone - sample->word_bytes)
		return false;
	*ret = 0;
	memcpy(ret, sample->red_zone + offset, sample->word_bytes);
	return true;
}
