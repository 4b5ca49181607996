/*
 * The table of arenas is private, and often has no symbol. But each pool records its arena's index,
 * so the table is that pointer among the interpreter's variables whose entry holds a known object.
 */
#include "inspector/decode/python/arenas.h"

#include "common/freestanding/limits.h"
#include "common/process/scan.h"

enum {
	POOLS_IN_AN_ARENA = 64,
	ARENA_INDEX_FIELD = 32,
	MOST_ARENAS = 1 << 22,
	CHUNK_HEADER = 16,
};

struct arena {
	uint64_t address, first_unused_pool;
	uint32_t free_pools, pools;
	uint64_t links[3];
};

/* An arena that was freed keeps all but its address. */
static bool read_arena(const struct gt_peek *peek, uint64_t table, uint64_t index,
		       struct arena *ret)
{
	return gt_peek_bytes(peek, table + index * sizeof *ret, ret, sizeof *ret) &&
	       ret->pools >= POOLS_IN_AN_ARENA - 1 && ret->pools <= POOLS_IN_AN_ARENA &&
	       ret->free_pools <= ret->pools && ret->address % GT_SMALLEST_PAGE == 0;
}

/* Most variables point to objects. This rules them out without a read. */
static bool may_be_from_malloc(const struct gt_target *target, uint64_t address)
{
	return address % CHUNK_HEADER == 0 &&
	       ((address >= target->heap_start && address < target->heap_end) ||
		(address % GT_SMALLEST_PAGE == CHUNK_HEADER && gt_target_mapping(target, address)));
}

static uint64_t find_table(const struct gt_interpreter *interpreter, const struct gt_target *target,
			   uint64_t pool_bytes)
{
	uint64_t object = gt_interpreter_modules(interpreter);
	uint64_t index = gt_peek_number(&target->peek, (object & -pool_bytes) + ARENA_INDEX_FIELD,
					sizeof(uint32_t));
	uint64_t size = interpreter->data_size;
	g_autofree uint64_t *variables = g_malloc(size);
	size = gt_target_copy(target, interpreter->data & -GT_WORD, variables, size);
	struct arena arena;
	for (uint64_t i = 0; object && i < size / GT_WORD; i++)
		if (may_be_from_malloc(target, variables[i]) &&
		    read_arena(&target->peek, variables[i], index, &arena) &&
		    object - arena.address < POOLS_IN_AN_ARENA * pool_bytes)
			return variables[i];
	return 0;
}

void gt_interpreter_find_arenas(const struct gt_interpreter *interpreter,
				const struct gt_target *target, GArray *ranges)
{
	uint64_t pool_bytes = interpreter->heap.layout->minor >= 10 ? 16 << 10 : 4 << 10;
	uint64_t table =
		GT_PYTHON_WORD == GT_WORD ? find_table(interpreter, target, pool_bytes) : 0;
	struct arena arena;
	for (uint64_t i = 0;
	     table && i < MOST_ARENAS && read_arena(&target->peek, table, i, &arena); i++) {
		struct gt_range range = { arena.address,
					  arena.address + POOLS_IN_AN_ARENA * pool_bytes };
		if (arena.address && arena.first_unused_pool >= range.start &&
		    arena.first_unused_pool <= range.end)
			g_array_append_val(ranges, range);
	}
}
