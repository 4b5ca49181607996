#include "common/process/arenas.h"

enum {
	FLAGS = 7,
	PREVIOUS_IN_USE = 1,
	ALIGNMENT = 16,
	SMALLEST_CHUNK = 32,
	THREAD_HEAP_SIZE = 64 << 20, // also its alignment
	LARGEST_HEAP_HEADER = 4096,
};

struct gt_arenas {
	struct gt_target *target;
	GHashTable
		*heaps; /**< By start: a set of live allocations, or NULL if it is not glibc's. */
};

struct walk {
	const struct gt_peek *peek;
	uint64_t end, least, most;
	GHashTable *live;
};

static void set_free(void *set)
{
	if (set)
		g_hash_table_unref(set);
}

struct gt_arenas *gt_arenas_new(struct gt_target *target)
{
	struct gt_arenas *arenas = g_new(struct gt_arenas, 1);
	*arenas = (struct gt_arenas){ target, g_hash_table_new_full(NULL, NULL, NULL, set_free) };
	return arenas;
}

void gt_arenas_free(struct gt_arenas *arenas)
{
	if (arenas)
		g_hash_table_unref(arenas->heaps);
	g_free(arenas);
}

/* The walk is trusted only if the chunks end exactly where the heap does. */
static bool walk_chunks(const struct walk *walk, uint64_t chunk)
{
	g_hash_table_remove_all(walk->live);
	for (;;) {
		uint64_t size = gt_peek_word(walk->peek, chunk + GT_WORD) & ~(uint64_t)FLAGS;
		if (size < ALIGNMENT || size % ALIGNMENT || size > walk->end - chunk)
			return false;
		if (walk->end - chunk - size <=
		    SMALLEST_CHUNK) // the top chunk, or the fence after it
			return true;
		if (size >= walk->least && size <= walk->most &&
		    gt_peek_word(walk->peek, chunk + size + GT_WORD) & PREVIOUS_IN_USE)
			g_hash_table_add(walk->live, GSIZE_TO_POINTER(chunk + 2 * GT_WORD));
		chunk += size;
	}
}

/* A thread's heap starts with {arena, previous heap, size}; the first also holds the arena. */
static bool walk_thread_heap(struct walk *walk, uint64_t start)
{
	uint64_t arena = gt_peek_word(walk->peek, start),
		 size = gt_peek_word(walk->peek, start + 2 * GT_WORD);
	if (!arena || arena % THREAD_HEAP_SIZE > 8 * GT_WORD || size < LARGEST_HEAP_HEADER ||
	    size > THREAD_HEAP_SIZE)
		return false;
	walk->end = start + size;
	uint64_t first =
		arena - start < THREAD_HEAP_SIZE ? LARGEST_HEAP_HEADER / 2 : SMALLEST_CHUNK;
	for (; first < LARGEST_HEAP_HEADER; first += ALIGNMENT)
		if (walk_chunks(walk, start + first))
			return true;
	return false;
}

static GHashTable *live_around(struct gt_arenas *arenas, uint64_t address, uint64_t least,
			       uint64_t most)
{
	const struct gt_target *target = arenas->target;
	bool is_main = address >= target->heap_start && address < target->heap_end;
	uint64_t start = is_main ? target->heap_start : address - address % THREAD_HEAP_SIZE;
	void *live;
	if (!g_hash_table_lookup_extended(arenas->heaps, GSIZE_TO_POINTER(start), NULL, &live)) {
		struct walk walk = { &target->peek, target->heap_end, least, most,
				     g_hash_table_new(NULL, NULL) };
		if (!(is_main ? walk_chunks(&walk, start) : walk_thread_heap(&walk, start)))
			g_clear_pointer(&walk.live, g_hash_table_unref);
		live = walk.live;
		g_hash_table_insert(arenas->heaps, GSIZE_TO_POINTER(start), live);
	}
	return live;
}

bool gt_arenas_is_freed(struct gt_arenas *arenas, uint64_t address, uint64_t least, uint64_t most)
{
	GHashTable *live = live_around(arenas, address, least, most);
	return live && !g_hash_table_contains(live, GSIZE_TO_POINTER(address));
}

void gt_arenas_visit(struct gt_arenas *arenas, uint64_t address, uint64_t least,
		     gt_allocation_visitor visit, void *data)
{
	GHashTable *live = live_around(arenas, address, least, UINT64_MAX);
	g_autoptr(GList) starts = live ? g_hash_table_get_keys(live) : NULL;
	for (const GList *each = starts; each; each = each->next) {
		uint64_t start = GPOINTER_TO_SIZE(each->data);
		uint64_t chunk =
			gt_peek_word(&arenas->target->peek, start - GT_WORD) & ~(uint64_t)FLAGS;
		visit(data, start, chunk - 2 * GT_WORD);
	}
}
