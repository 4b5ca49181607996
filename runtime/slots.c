#include "runtime/slots.h"

enum {
	SMALLEST_CLASS = 6
};

struct gt_slots *gt_own_slots;
GT_THREAD_LOCAL struct gt_slot_thread *gt_own_thread;

#define EXCHANGE(field, expected, value)                                                           \
	__atomic_compare_exchange_n(&(field), &(expected), (value), false, __ATOMIC_ACQ_REL,       \
				    __ATOMIC_ACQUIRE)

static uint64_t next_head(uint64_t head, uint32_t offset)
{
	return ((head >> 32) + 1) << 32 | offset;
}

static struct gt_slot *reuse(struct gt_slots *slots, unsigned class)
{
	uint64_t head = __atomic_load_n(&slots->free_lists[class], __ATOMIC_ACQUIRE);
	for (struct gt_slot *block; (block = gt_block_at((uint32_t)head));)
		if (EXCHANGE(slots->free_lists[class], head,
			     next_head(head, GET(block->next_free))))
			return block;
	return NULL;
}

/* The size is claimed before the top moves, so a reader never meets a block that has none. */
static struct gt_slot *carve(struct gt_slots *slots, uint32_t size)
{
	for (;;) {
		uint32_t top = __atomic_load_n(&slots->top, __ATOMIC_ACQUIRE), claimed = 0;
		if (size > slots->size - top)
			return NULL;
		struct gt_slot *block = gt_block_at(top);
		bool is_ours = EXCHANGE(block->size, claimed, size);
		(void)EXCHANGE(slots->top, top, top + (is_ours ? size : claimed));
		if (is_ours)
			return block;
	}
}

void *gt_block_take(size_t used)
{
	struct gt_slots *slots = GET(gt_own_slots);
	struct gt_slot *block = NULL;
	if (used <= slots->size) {
		unsigned class = 32 - (unsigned)__builtin_clz((uint32_t)used - 1);
		class = class < SMALLEST_CLASS ? SMALLEST_CLASS : class;
		block = reuse(slots, class);
		block = block ? block : carve(slots, UINT32_C(1) << class);
	}
	if (block)
		SET(block->used, ((uint32_t)used + 7) & ~UINT32_C(7));
	else
		ADD(slots->dropped, 1);
	return block;
}

void gt_block_publish(struct gt_slot *block, enum gt_slot_kind kind)
{
	__atomic_add_fetch(&block->sequence, 1, __ATOMIC_ACQ_REL);
	__atomic_store_n(&block->kind, kind, __ATOMIC_RELEASE);
}

void gt_block_give_back(struct gt_slot *block)
{
	if (!block)
		return;
	gt_slot_u64 *list = &GET(gt_own_slots)->free_lists[__builtin_ctz(GET(block->size))];
	gt_block_publish(block, GT_SLOT_FREE);
	uint64_t head = GET(*list);
	do
		SET(block->next_free, (uint32_t)head);
	while (!EXCHANGE(*list, head, next_head(head, gt_offset_of(block))));
}

void gt_block_zero(void *start, size_t size)
{
	gt_slot_u64 *words = start;
	for (size_t i = 0; i < size / sizeof *words; i++)
		SET(words[i], 0);
}

void *gt_block_describe(size_t size, gt_describer describe, const void *subject)
{
	struct gt_out out = { 0 };
	describe(&out, subject);
	struct gt_slot *block = gt_block_take(size + out.length);
	if (!block)
		return NULL;
	gt_block_zero(block + 1, size - sizeof *block);
	out = (struct gt_out){ (char *)block + size, out.length, 0 };
	describe(&out, subject);
	struct gt_slot_text *text = (void *)(block + 1);
	SET(text->start, (uint32_t)size);
	SET(text->length, (uint32_t)out.capacity);
	return block;
}
