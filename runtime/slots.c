#include "runtime/slots.h"

enum {
	SMALLEST_CLASS = 6
};

struct gt_slots *gt_slots_self;
GT_THREAD_LOCAL struct gt_slot_thread *gt_slot_thread_self;

#define EXCHANGE(field, expected, value)                                                           \
	__atomic_compare_exchange_n(&(field), &(expected), (value), false, __ATOMIC_ACQ_REL,       \
				    __ATOMIC_ACQUIRE)

static uint64_t next_head(uint64_t head, uint32_t offset)
{
	return ((head >> 32) + 1) << 32 | offset;
}

static struct gt_slot *take_from_free_list(struct gt_slots *slots, unsigned class)
{
	uint64_t head = __atomic_load_n(&slots->free_lists[class], __ATOMIC_ACQUIRE);
	for (struct gt_slot *block; (block = gt_slot_at((uint32_t)head));)
		if (EXCHANGE(slots->free_lists[class], head,
			     next_head(head, GET(block->next_free))))
			return block;
	return NULL;
}

/* A block gets its size before `top` moves past it, so a reader never sees a block without one. */
static struct gt_slot *allocate_at_top(struct gt_slots *slots, uint32_t size)
{
	for (;;) {
		uint32_t top = __atomic_load_n(&slots->top, __ATOMIC_ACQUIRE), claimed = 0;
		if (size > slots->size - top)
			return NULL;
		struct gt_slot *block = gt_slot_at(top);
		bool is_ours = EXCHANGE(block->size, claimed, size);
		(void)EXCHANGE(slots->top, top, top + (is_ours ? size : claimed));
		if (is_ours)
			return block;
	}
}

void *gt_slot_allocate(size_t used)
{
	struct gt_slots *slots = GET(gt_slots_self);
	struct gt_slot *block = NULL;
	if (used <= slots->size) {
		unsigned class = 32 - (unsigned)__builtin_clz((uint32_t)used - 1);
		class = class < SMALLEST_CLASS ? SMALLEST_CLASS : class;
		block = take_from_free_list(slots, class);
		block = block ? block : allocate_at_top(slots, UINT32_C(1) << class);
	}
	// A reader that sees what is written from now on must also see that the block was
	// withdrawn.
	GT_SLOTS_FENCE(__ATOMIC_RELEASE);
	if (block)
		SET(block->used, ((uint32_t)used + 7) & ~UINT32_C(7));
	else
		ADD(slots->dropped, 1);
	return block;
}

void gt_slot_publish(struct gt_slot *block, enum gt_slot_kind kind)
{
	__atomic_add_fetch(&block->sequence, 1, __ATOMIC_ACQ_REL);
	__atomic_store_n(&block->kind, kind, __ATOMIC_RELEASE);
}

void gt_slot_free(struct gt_slot *block)
{
	if (!block)
		return;
	gt_slot_u64 *list = &GET(gt_slots_self)->free_lists[__builtin_ctz(GET(block->size))];
	gt_slot_publish(block, GT_SLOT_FREE);
	uint64_t head = GET(*list);
	do
		SET(block->next_free, (uint32_t)head);
	while (!EXCHANGE(*list, head, next_head(head, gt_slot_offset_of(block))));
}

void gt_slot_zero(void *start, size_t size)
{
	gt_slot_u64 *words = start;
	for (size_t i = 0; i < size / sizeof *words; i++)
		SET(words[i], 0);
}

void *gt_slot_allocate_with_text(size_t size, gt_slot_describer describe, const void *subject)
{
	struct gt_outbuf out = { 0 };
	describe(&out, subject);
	struct gt_slot *block = gt_slot_allocate(size + out.length);
	if (!block)
		return NULL;
	gt_slot_zero(block + 1, size - sizeof *block);
	out = (struct gt_outbuf){ (char *)block + size, out.length, 0 };
	describe(&out, subject);
	struct gt_slot_text *text = (void *)(block + 1);
	SET(text->start, (uint32_t)size);
	SET(text->length, (uint32_t)out.capacity);
	return block;
}
