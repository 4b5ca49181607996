/* Reading this process's own memory at addresses that are only guessed. */
#ifndef GT_PROBE_MEMORY_H
#define GT_PROBE_MEMORY_H
#include <string.h>

#include "common/freestanding/layout/peek.h"

/** Costs a system call per read. Leaves errno alone. */
extern const struct gt_peek gt_own_memory;

/** For an address that is known to be good. */
static inline uint64_t gt_word_at(uint64_t address)
{
	uint64_t word;
	memcpy(&word, (const void *)address, sizeof word);
	return word;
}

#endif
