/*
 * Unwinding, naming and searching the heap take most of a look, and the changes of process.c do not
 * reach them. So the linker sends those calls here, and each is made only once.
 */
#include <string.h>

#include "common/process/names.h"
#include "common/process/sampler.h"
#include "common/process/scan.h"

struct hit {
	uint64_t address, words[2 * GT_SCAN_MARGIN + 1];
};

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
typeof(gt_sample_threads) __real_gt_sample_threads;
typeof(gt_names_resolve) __real_gt_names_resolve;
typeof(gt_target_scan) __real_gt_target_scan;

GPtrArray *__wrap_gt_sample_threads(struct gt_target *target, gt_sample_hook hook, void *data)
{
	static GPtrArray *samples;
	samples = samples ? samples : __real_gt_sample_threads(target, NULL, NULL);
	gt_each(struct gt_sample, sample, samples)
		if (hook)
			hook(sample, data);
	return g_ptr_array_ref(samples);
}

void __wrap_gt_names_resolve(struct gt_target *target, GPtrArray *samples,
			     G_GNUC_UNUSED GStringChunk *storage)
{
	static GStringChunk *lasting;
	if (!lasting)
		__real_gt_names_resolve(target, samples, lasting = g_string_chunk_new(4096));
}

static void keep_hit(G_GNUC_UNUSED struct gt_scan *scan, uint64_t address, const uint64_t *word,
		     void *hits)
{
	struct hit hit = { address };
	memcpy(hit.words, word - GT_SCAN_MARGIN, sizeof hit.words);
	g_array_append_val(hits, hit);
}

bool __wrap_gt_target_scan(struct gt_target *target, const GPtrArray *samples, uint64_t lowest,
			   uint64_t end, gt_scan_visitor visit, void *data, GError **error)
{
	static GHashTable *by_lowest;
	by_lowest = by_lowest ? by_lowest : g_hash_table_new(NULL, NULL);
	GArray *hits = g_hash_table_lookup(by_lowest, GSIZE_TO_POINTER(lowest));
	if (!hits) {
		hits = g_array_new(FALSE, FALSE, sizeof(struct hit));
		g_hash_table_insert(by_lowest, GSIZE_TO_POINTER(lowest), hits);
		if (!__real_gt_target_scan(target, samples, lowest, end, keep_hit, hits, error))
			return false;
	}
	for (unsigned i = 0; i < hits->len; i++) {
		const struct hit *hit = &g_array_index(hits, struct hit, i);
		visit(NULL, hit->address, hit->words + GT_SCAN_MARGIN, data);
	}
	return true;
}

void __wrap_gt_scan_note_buffer(G_GNUC_UNUSED struct gt_scan *scan, G_GNUC_UNUSED uint64_t start,
				G_GNUC_UNUSED uint64_t size)
{
}
// NOLINTEND(bugprone-reserved-identifier)
