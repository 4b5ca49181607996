/*
 * Unwinding, naming and searching the heap take most of a look, and the changes of process.c do not
 * reach them. So the linker sends those calls here, and each is made only once.
 */
#include <string.h>

#include "common/elf/symbols.h"
#include "common/process/names.h"
#include "common/process/sampler.h"
#include "common/process/scan.h"

struct hit {
	uint64_t address, words[2 * GT_SCAN_MARGIN + 1];
};

struct variable {
	const char *name;
	uint64_t value;
};

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
typeof(gt_sample_threads) __real_gt_sample_threads;
typeof(gt_names_resolve) __real_gt_names_resolve;
typeof(gt_symbols_visit_variables) __real_gt_symbols_visit_variables;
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

/* Only PyTorch's decoder looks for variables, and only in these two namespaces. */
static void keep_variable(const char *name, uint64_t value, void *variables)
{
	if (g_str_has_prefix(name, "_ZN5torch8autograd") || g_str_has_prefix(name, "_ZZN4c10d"))
		g_array_append_vals(variables, &(struct variable){ name, value }, 1);
}

void __wrap_gt_symbols_visit_variables(struct gt_elf *file, uint64_t largest,
				       gt_symbol_visitor visit, void *data)
{
	static GHashTable *by_file;
	by_file = by_file ? by_file : g_hash_table_new(NULL, NULL);
	GArray *variables = g_hash_table_lookup(by_file, file);
	if (!variables) {
		variables = g_array_new(FALSE, FALSE, sizeof(struct variable));
		g_hash_table_insert(by_file, file, variables);
		__real_gt_symbols_visit_variables(file, largest, keep_variable, variables);
	}
	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = &g_array_index(variables, struct variable, i);
		visit(variable->name, variable->value, data);
	}
}

static void keep_hit(G_GNUC_UNUSED struct gt_scan *scan, uint64_t address, const uint64_t *word,
		     void *hits)
{
	struct hit hit = { address };
	memcpy(hit.words, word - GT_SCAN_MARGIN, sizeof hit.words);
	g_array_append_val(hits, hit);
}

bool __wrap_gt_target_scan(struct gt_target *target, const GPtrArray *samples, GArray *foreign,
			   uint64_t lowest, uint64_t end, gt_scan_visitor visit, void *data,
			   GError **error)
{
	static GHashTable *by_lowest;
	by_lowest = by_lowest ? by_lowest : g_hash_table_new(NULL, NULL);
	GArray *hits = g_hash_table_lookup(by_lowest, GSIZE_TO_POINTER(lowest));
	if (!hits) {
		hits = g_array_new(FALSE, FALSE, sizeof(struct hit));
		g_hash_table_insert(by_lowest, GSIZE_TO_POINTER(lowest), hits);
		if (!__real_gt_target_scan(target, samples, foreign, lowest, end, keep_hit, hits,
					   error))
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
