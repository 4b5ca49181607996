/* A private copy of slots that may be changing, or corrupt, while they are read. */
#ifndef GT_SLOTS_COPY_H
#define GT_SLOTS_COPY_H
#include "common/freestanding/layout/peek.h"
#include "common/freestanding/slots/layout.h"

struct gt_slots_copy {
	struct gt_slots *slots; /**< `size` zeroed bytes, from the caller. */
	uint32_t size;
	uint32_t torn; /**< Blocks that were left out because they kept being reused. */
	uint64_t now_ns;
};

/** How many bytes a copy of the slots at @p base needs; 0 if there are none of this layout. */
uint32_t gt_slots_measure(const struct gt_peek *peek, uint64_t base);

/**
 * Copy the slots, and set `now_ns` to their last heartbeat. Fails on unreadable or corrupt slots.
 */
bool gt_slots_copy(const struct gt_peek *peek, uint64_t base, struct gt_slots_copy *copy);

/** The block of @p kind at @p offset, if that is one and has at least @p size bytes. */
void *gt_slots_block(const struct gt_slots_copy *copy, uint32_t offset, enum gt_slot_kind kind,
		     size_t size);

/** The next block of @p kind after @p previous. Pass NULL to get the first. */
void *gt_slots_next(const struct gt_slots_copy *copy, const void *previous, enum gt_slot_kind kind,
		    size_t size);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define gt_each_slot(type, item, copy, kind)                                                       \
	for (type *item = NULL; (item = gt_slots_next((copy), item, (kind), sizeof *item));)
// NOLINTEND(bugprone-macro-parentheses)

/** Reads slots that are mapped in this process; `context` is their start, and `base` 0. */
bool gt_slots_read_mapped(void *context, uint64_t offset, void *out, size_t size);

#endif
