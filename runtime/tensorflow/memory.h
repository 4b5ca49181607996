/* Reading this process's own memory at addresses that are only guessed. */
#ifndef GT_TFPROBE_MEMORY_H
#define GT_TFPROBE_MEMORY_H
#include <string.h>

#include "common/freestanding/layout/peek.h"

/** Reads that cannot fault. Each costs a system call per page, and leaves errno alone. */
extern const struct gt_peek gt_tfprobe_memory;

/** Read a word directly, from an address that is known to be readable. */
static inline uint64_t gt_tfprobe_word_at(uint64_t address)
{
	uint64_t word;
	memcpy(&word, (const void *)address, sizeof word);
	return word;
}

#endif
