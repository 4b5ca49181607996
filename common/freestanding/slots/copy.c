#include "common/freestanding/slots/copy.h"

#include <string.h>

enum {
	ATTEMPTS = 4,
	FIRST_BLOCK = sizeof(struct gt_slots),
};

/* The bytes of one read may be fetched in any order, but all before those of the next. */
static bool read_in_order(const struct gt_peek *peek, uint64_t address, void *out, size_t size)
{
	bool is_read = gt_peek_bytes(peek, address, out, size);
	GT_SLOTS_FENCE(__ATOMIC_ACQUIRE);
	return is_read;
}

uint32_t gt_slots_measure(const struct gt_peek *peek, uint64_t base)
{
	struct gt_slots head;
	if (!read_in_order(peek, base, &head, offsetof(struct gt_slots, free_lists)) ||
	    memcmp(head.magic, GT_SLOTS_MAGIC, sizeof head.magic) != 0 ||
	    head.layout != GT_SLOTS_LAYOUT)
		return 0;
	bool is_sane = head.top >= FIRST_BLOCK && head.top <= head.size && head.top % 8 == 0 &&
		       head.size <= GT_SLOTS_LARGEST;
	return is_sane ? head.top : 0;
}

static bool copy_block(const struct gt_peek *peek, uint64_t address, uint32_t room,
		       struct gt_slot *block, uint32_t *torn)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct gt_slot after;
		if (room < sizeof *block || !read_in_order(peek, address, block, sizeof *block) ||
		    block->size < sizeof *block || block->size > room || block->size % 8)
			return false;
		if (block->kind == GT_SLOT_FREE)
			return true;
		if (block->used < sizeof *block || block->used > block->size || block->used % 8 ||
		    !read_in_order(peek, address + sizeof *block, block + 1,
				   block->used - sizeof *block) ||
		    !read_in_order(peek, address, &after, sizeof after))
			return false;
		if (after.sequence == block->sequence && after.kind == block->kind &&
		    after.used == block->used)
			return true;
	}
	block->kind = GT_SLOT_FREE;
	++*torn;
	return true;
}

/* An entry whose serial number has changed was overwritten during the copy, and is dropped. */
static bool copy_head(const struct gt_peek *peek, uint64_t base, struct gt_slots *slots)
{
	struct gt_slot_history before[GT_SLOTS_HISTORY], after[GT_SLOTS_HISTORY];
	uint64_t history = base + offsetof(struct gt_slots, history);
	if (!read_in_order(peek, history, before, sizeof before) ||
	    !read_in_order(peek, base, slots, FIRST_BLOCK) ||
	    !read_in_order(peek, history, after, sizeof after))
		return false;
	for (int i = 0; i < GT_SLOTS_HISTORY; i++)
		if (after[i].serial != before[i].serial)
			slots->history[i].serial = 0;
	return true;
}

bool gt_slots_copy(const struct gt_peek *peek, uint64_t base, struct gt_slots_copy *copy)
{
	if (copy->size < FIRST_BLOCK || !copy_head(peek, base, copy->slots))
		return false;
	copy->now_ns = copy->slots->heartbeat_ns;
	for (uint32_t offset = FIRST_BLOCK; offset < copy->size;) {
		struct gt_slot *block = (void *)((char *)copy->slots + offset);
		if (!copy_block(peek, base + offset, copy->size - offset, block, &copy->torn))
			return false;
		offset += block->size;
	}
	return true;
}

void *gt_slots_block(const struct gt_slots_copy *copy, uint32_t offset, enum gt_slot_kind kind,
		     size_t size)
{
	if (offset < FIRST_BLOCK || offset % 8 || offset >= copy->size ||
	    copy->size - offset < size)
		return NULL;
	struct gt_slot *block = (void *)((char *)copy->slots + offset);
	return block->kind == kind && block->used >= size && block->used <= copy->size - offset
		       ? block
		       : NULL;
}

void *gt_slots_next(const struct gt_slots_copy *copy, const void *previous, enum gt_slot_kind kind,
		    size_t size)
{
	const char *start = (const char *)copy->slots;
	const struct gt_slot *block = previous;
	for (;;) {
		uint32_t offset =
			block ? (uint32_t)((const char *)block - start) + block->size : FIRST_BLOCK;
		if (offset >= copy->size)
			return NULL;
		void *found = gt_slots_block(copy, offset, kind, size);
		if (found)
			return found;
		block = (const void *)(start + offset);
	}
}

bool gt_slots_read_mapped(void *context, uint64_t offset, void *out, size_t size)
{
	const gt_slot_u64 *words = (const void *)((const char *)context + offset);
	for (size_t i = 0; i < size / sizeof *words; i++) {
		uint64_t word = __atomic_load_n(&words[i], __ATOMIC_ACQUIRE);
		memcpy((char *)out + i * sizeof word, &word, sizeof word);
	}
	return true;
}
