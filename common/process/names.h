#ifndef GT_NAMES_H
#define GT_NAMES_H
#include "common/process/sample.h"

/** Name the function of every frame in @p samples. The names live in @p storage. */
void gt_names_resolve(struct gt_target *target, GPtrArray *samples, GStringChunk *storage);

/** The short name of the global at @p address, or NULL. The caller frees it. */
char *gt_names_global(struct gt_target *target, uint64_t address);

struct gt_extent {
	uint64_t start, size;
};

/** Find the extent of the function or global at @p address. False if no symbol covers it. */
bool gt_names_extent(struct gt_target *target, uint64_t address, struct gt_extent *ret);

/** What to look up for the code at @p pc: the symbol of a Thumb function is one above its start. */
static inline uint64_t gt_names_code_address(const struct gt_processor *processor, uint64_t pc)
{
	return pc | (~processor->code_mask & 1);
}

#endif
