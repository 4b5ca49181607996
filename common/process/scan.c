/*
 * The heaps are cut into slabs, which two threads take in turn. A slab whose sample shows no
 * pointer is deferred until the others have shown where the data buffers are. Then only its parts
 * outside those buffers are read. Both tests are needed, since a freed buffer may hold objects.
 */
#include "common/process/scan.h"

#include <string.h>

#include "common/freestanding/limits.h"
#include "common/process/arenas.h"
#include "common/process/procfs.h"

enum {
	BLOCK_BYTES = 256 << 10, // stays in the second-level cache
	MARGIN_BYTES = GT_SCAN_MARGIN * GT_WORD,
	SLAB_BYTES = 2 << 20,
	SAMPLE_WORDS = 256,
	SMALLEST_BUFFER = 64 << 10,
	LARGEST_STACK_TOP = 128 << 10, // thread-local data, or the environment
	FILTER_WORDS = 32,
	CHUNK_IS_MAPPED = 2, // glibc's flag
};

struct slab {
	uint64_t start, end;
	const struct gt_mapping *mapping;
	bool is_deferred;
};

struct gt_scan {
	struct gt_target *target;
	struct gt_range wanted;
	gt_scan_visitor visit;
	void *data;
	GArray *slabs, *buffers;
	GArray *foreign; /**< In ascending order. */
	int next_slab;	 /**< Atomic. */
	GMutex visiting;
	void (*take)(struct gt_scan *scan, struct slab *slab, uint64_t *block);
};

void gt_scan_note_buffer(struct gt_scan *scan, uint64_t start, uint64_t size)
{
	const struct gt_mapping *first = gt_target_mapping(scan->target, start);
	struct gt_range buffer = { start, start + size - size % GT_WORD };
	if (size >= SMALLEST_BUFFER && start % GT_WORD == 0 && buffer.end > start && first &&
	    gt_target_mapping(scan->target, buffer.end - 1))
		g_array_append_val(scan->buffers, buffer);
}

typedef uint32_t halves __attribute__((vector_size(16), aligned(8), may_alias));

/* A quick filter that compares only the upper 32 bits of each word, as every vector unit can. */
static bool may_hold_wanted(const uint64_t *words, halves lowest, halves spread)
{
	halves any = { 0 };
#pragma GCC unroll 16
	for (size_t i = 0; i < FILTER_WORDS; i += 2)
		any |= (halves)(*(const halves *)(words + i) - lowest <= spread);
	return any[1] | any[3];
}

static void visit_block(struct gt_scan *scan, uint64_t address, const uint64_t *words, size_t count)
{
	const struct gt_range wanted = scan->wanted;
	const halves lowest = (halves){ 0 } + (uint32_t)(wanted.start >> 32);
	const halves spread = (halves){ 0 } + (uint32_t)((wanted.end - 1) >> 32) - lowest;
	uint16_t hits[BLOCK_BYTES / GT_WORD];
	size_t found = 0;
	for (size_t first = 0; first < count; first += FILTER_WORDS) {
		if (first + FILTER_WORDS <= count &&
		    !may_hold_wanted(words + first, lowest, spread))
			continue;
		for (size_t i = first; i < MIN(first + FILTER_WORDS, count); i++) {
			hits[found] = (uint16_t)i;
			found += words[i] - wanted.start < wanted.end - wanted.start;
		}
	}
	g_mutex_lock(&scan->visiting);
	for (size_t i = 0; i < found; i++)
		scan->visit(scan, address + hits[i] * GT_WORD, words + hits[i], scan->data);
	g_mutex_unlock(&scan->visiting);
}

/* The pages are known to be resident, so they need not be probed again. */
static bool read_resident(const struct gt_target *target, uint64_t address, void *out, size_t size)
{
	return target->core ? gt_target_read(target, address, out, size)
			    : gt_live_memory_copy(&target->memory, address, out, size) == size;
}

static void scan_run(struct gt_scan *scan, struct gt_range run, struct gt_range readable,
		     uint64_t *words)
{
	uint8_t *block = (uint8_t *)words;
	for (uint64_t at = run.start; at < run.end; at += MIN(run.end - at, BLOCK_BYTES)) {
		size_t size = MIN(run.end - at, BLOCK_BYTES);
		size_t before = MIN(at - readable.start, MARGIN_BYTES);
		size_t after = MIN(readable.end - at - size, MARGIN_BYTES);
		memset(block - MARGIN_BYTES, 0, MARGIN_BYTES);
		memset(block + size, 0, MARGIN_BYTES);
		// A failure means that the range has just been unmapped, so nothing lives there.
		if (read_resident(scan->target, at - before, block - before, before + size + after))
			visit_block(scan, at, words, size / GT_WORD);
	}
}

/* Whether the page at @p start is resident. Lowers @p end to where the answer changes. */
static bool is_resident(struct gt_target *target, uint64_t start, uint64_t *end)
{
	enum gt_page_state state = target->core
					   ? GT_PAGE_RESIDENT
					   : gt_live_memory_page_state(&target->memory, start, end);
	if (state == GT_PAGE_SWAPPED)
		g_atomic_int_set(&target->met_swap, true);
	return state == GT_PAGE_RESIDENT;
}

static bool is_touched(struct gt_scan *scan, uint64_t address)
{
	return is_resident(scan->target, address, &(uint64_t){ address + 1 });
}

/* Scan the resident pages of @p part, which lies within one slab. */
static void scan_part(struct gt_scan *scan, const struct gt_mapping *mapping, struct gt_range part,
		      uint64_t *block)
{
	struct gt_range around = { part.start - MIN(part.start - mapping->start, MARGIN_BYTES),
				   part.end + MIN(mapping->end - part.end, MARGIN_BYTES) };
	for (struct gt_range run = around; run.start < around.end;
	     run = (struct gt_range){ run.end, around.end })
		if (is_resident(scan->target, run.start, &run.end))
			scan_run(scan,
				 (struct gt_range){ MAX(run.start, part.start),
						    MIN(run.end, part.end) },
				 run, block);
}

/* Returns the first foreign range that ends after @p address, or an empty one above all. */
static struct gt_range foreign_from(const struct gt_scan *scan, uint64_t address)
{
	const struct gt_range *ranges = (void *)scan->foreign->data;
	unsigned low = 0;
	for (unsigned high = scan->foreign->len; low < high;) {
		unsigned middle = low + (high - low) / 2;
		if (ranges[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < scan->foreign->len ? ranges[low] : (struct gt_range){ UINT64_MAX, UINT64_MAX };
}

/* The items of a long list point into the foreign heap. */
static bool looks_like_data(struct gt_scan *scan, const struct slab *slab, uint64_t *words)
{
	uint64_t middle =
		(slab->start + (slab->end - slab->start) / 2) & -(uint64_t)GT_SMALLEST_PAGE;
	if (slab->end - slab->start < SMALLEST_BUFFER || !is_touched(scan, middle) ||
	    !gt_target_read(scan->target, middle, words, SAMPLE_WORDS * GT_WORD))
		return false;
	for (size_t i = 0; i < SAMPLE_WORDS; i++)
		if (words[i] >> 48 == 0 && words[i] >= SMALLEST_BUFFER &&
		    gt_target_mapping(scan->target, words[i]) &&
		    foreign_from(scan, words[i]).start > words[i])
			return false;
	return true;
}

static void take_first(struct gt_scan *scan, struct slab *slab, uint64_t *block)
{
	slab->is_deferred = looks_like_data(scan, slab, block);
	if (!slab->is_deferred)
		scan_part(scan, slab->mapping, (struct gt_range){ slab->start, slab->end }, block);
}

static void take_rest(struct gt_scan *scan, struct slab *slab, uint64_t *block)
{
	scan_part(scan, slab->mapping, (struct gt_range){ slab->start, slab->end }, block);
}

static void *work(void *data)
{
	struct gt_scan *scan = data;
	g_autofree uint64_t *buffer = g_malloc(BLOCK_BYTES + 2 * MARGIN_BYTES);
	for (int index; (index = g_atomic_int_add(&scan->next_slab, 1)) < (int)scan->slabs->len;)
		scan->take(scan, &g_array_index(scan->slabs, struct slab, index),
			   buffer + GT_SCAN_MARGIN);
	return NULL;
}

static void take_all(struct gt_scan *scan, typeof(scan->take) take)
{
	scan->take = take;
	scan->next_slab = 0;
	GThread *helper = g_thread_try_new("scan", work, scan, NULL);
	work(scan);
	if (helper)
		g_thread_join(helper);
}

/* glibc maps each large allocation, such as an array of NumPy's, with a header of its own. */
static void note_mapped_chunks(struct gt_scan *scan, struct gt_range part)
{
	uint64_t header[2];
	for (uint64_t at = part.start;
	     at < part.end && is_touched(scan, at) &&
	     gt_target_read(scan->target, at, header, sizeof header) && header[0] == 0 &&
	     header[1] % GT_SMALLEST_PAGE == CHUNK_IS_MAPPED && header[1] > SMALLEST_BUFFER &&
	     header[1] - CHUNK_IS_MAPPED <= part.end - at;
	     at += header[1] - CHUNK_IS_MAPPED)
		gt_scan_note_buffer(scan, at, header[1] - CHUNK_IS_MAPPED);
}

static void add_slabs(struct gt_scan *scan, const struct gt_mapping *mapping)
{
	uint64_t end = mapping->start + gt_target_held_bytes(scan->target, mapping);
	for (uint64_t start = mapping->start; start < end; start = foreign_from(scan, start).end) {
		struct gt_range part = { start, MIN(end, foreign_from(scan, start).start) };
		for (uint64_t at = start; at < part.end; at += MIN(part.end - at, SLAB_BYTES)) {
			struct slab slab = { at, at + MIN(part.end - at, SLAB_BYTES), mapping,
					     false };
			g_array_append_val(scan->slabs, slab);
		}
		if (part.end > start && part.end - start > SLAB_BYTES)
			note_mapped_chunks(scan, part);
	}
}

static void note_allocation(void *scan, uint64_t start, uint64_t size)
{
	gt_scan_note_buffer(scan, start, size);
}

/* In a heap that is mostly data, the objects that describe the buffers were deferred with them. */
static void note_large_allocations(struct gt_scan *scan)
{
	struct gt_arenas *arenas = gt_arenas_new(scan->target);
	uint64_t deferred = 0;
	for (unsigned i = 0; i < scan->slabs->len; i++) {
		const struct slab *slab = &g_array_index(scan->slabs, struct slab, i);
		const struct gt_mapping *mapping = slab->mapping;
		deferred = (slab->start == mapping->start ? 0 : deferred) +
			   slab->is_deferred * (slab->end - slab->start);
		if (slab->end == mapping->end &&
		    deferred > MAX(SLAB_BYTES, (mapping->end - mapping->start) / 2))
			gt_arenas_visit(arenas, mapping->start, SLAB_BYTES, note_allocation, scan);
	}
	gt_arenas_free(arenas);
}

static int compare_starts(const void *a, const void *b)
{
	const struct gt_range *left = a, *right = b;
	return (left->start > right->start) - (left->start < right->start);
}

/* Returns the parts of the deferred slabs that lie outside the buffers. */
static GArray *remaining_slabs(const struct gt_scan *scan)
{
	GArray *rest = g_array_new(FALSE, FALSE, sizeof(struct slab));
	g_array_sort(scan->buffers, compare_starts);
	uint64_t covered = 0;
	for (unsigned i = 0, next = 0; i < scan->slabs->len; i++) {
		const struct slab *slab = &g_array_index(scan->slabs, struct slab, i);
		while (slab->is_deferred && covered < slab->end) {
			struct gt_range buffer = { slab->end, slab->end };
			if (next < scan->buffers->len &&
			    g_array_index(scan->buffers, struct gt_range, next).start < slab->end)
				buffer = g_array_index(scan->buffers, struct gt_range, next++);
			struct slab part = { MAX(slab->start, covered), buffer.start, slab->mapping,
					     false };
			if (part.start < part.end)
				g_array_append_val(rest, part);
			covered = MAX(covered, buffer.end);
		}
	}
	return rest;
}

/* A mapping is a stack only if the frames end at its top: a coroutine's stack may lie in a heap. */
static GHashTable *find_stacks(const struct gt_target *target, const GPtrArray *samples)
{
	GHashTable *stacks = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_sample, sample, samples) {
		const struct gt_mapping *mapping = gt_target_mapping(target, sample->stack_start);
		if (mapping && sample->complete &&
		    mapping->end - gt_sample_frames_end(sample) < LARGEST_STACK_TOP)
			g_hash_table_add(stacks, (void *)mapping);
	}
	return stacks;
}

static bool has_swapped_pages(int pid)
{
	g_autofree char *status = gt_proc_read("%d/status", pid);
	return g_ascii_strtoull(gt_proc_field(status, "VmSwap"), NULL, 10) > 0;
}

bool gt_target_scan(struct gt_target *target, const GPtrArray *samples, GArray *foreign,
		    uint64_t lowest, uint64_t end, gt_scan_visitor visit, void *data,
		    GError **error)
{
	if (!target->core && target->memory.pagemap < 0 && has_swapped_pages(target->pid))
		return gt_fail(error, GT_ERROR_IO,
			       "part of it is in swap, and this kernel has no /proc/%d/pagemap to "
			       "tell which",
			       target->pid);

	g_autoptr(GArray) slabs = g_array_new(FALSE, FALSE, sizeof(struct slab));
	g_autoptr(GArray) buffers = g_array_new(FALSE, FALSE, sizeof(struct gt_range));
	struct gt_scan scan = { target,
				{ lowest, end },
				visit,
				data,
				.slabs = slabs,
				.buffers = buffers,
				.foreign = foreign };
	g_array_sort(foreign, compare_starts);
	g_mutex_init(&scan.visiting);
	g_autoptr(GHashTable) stacks = find_stacks(target, samples);
	for (unsigned i = 0; i < target->mappings->len; i++) {
		const struct gt_mapping *mapping =
			&g_array_index(target->mappings, struct gt_mapping, i);
		if (mapping->anonymous && !g_hash_table_contains(stacks, mapping))
			add_slabs(&scan, mapping);
	}
	take_all(&scan, take_first);
	note_large_allocations(&scan);
	g_autoptr(GArray) rest = remaining_slabs(&scan);
	scan.slabs = rest;
	take_all(&scan, take_rest);
	g_mutex_clear(&scan.visiting);
	return true;
}
