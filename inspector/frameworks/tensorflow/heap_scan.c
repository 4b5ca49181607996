/*
 * The one pass over the heap. Everything wanted contains a pointer into TensorFlow's libraries,
 * either a vtable or the code of a std::function, so nearly all words fail one range check.
 */
#include "common/freestanding/glob.h"
#include "common/freestanding/limits.h"
#include "common/process/scan.h"
#include "inspector/frameworks/tensorflow/decoder.h"

enum {
	GRANULES = 4096
};

struct range {
	uint64_t start, size;
	bool is_code;
};

struct census {
	struct gt_tf_decoder *decoder;
	struct range all;
	GArray *ranges;
	bool overflowed;
	// Heaps lie between the libraries too. These tell which equal parts of `all` hold a range.
	bool is_wanted[GRANULES];
	unsigned granule_shift;
};

static const struct range *range_of(const struct census *census, uint64_t word)
{
	for (unsigned i = 0; i < census->ranges->len; i++) {
		const struct range *range = &g_array_index(census->ranges, struct range, i);
		if (word - range->start < range->size)
			return range;
	}
	return NULL;
}

static bool is_code(const struct census *census, uint64_t word)
{
	const struct range *range = range_of(census, word);
	return range && range->is_code;
}

static void note(struct census *census, GArray *addresses, uint64_t address)
{
	if (addresses->len < GT_MAX_HEAP_HITS)
		g_array_append_val(addresses, address);
	else
		census->overflowed = true;
}

/* @p function points at the four words of a std::function. */
static void check_function(struct census *census, uint64_t address, const uint64_t *function)
{
	// ExecutorState: {done callback, count of outstanding ops, a mutex that is seldom held}.
	if (function[4] - 1 < GT_MAX_GRAPH_NODES && (uint32_t)function[5] == 0)
		note(census, census->decoder->done_callbacks, address);
	// Params: two functions that count deferred ops, both bound to the same ExecutorState.
	if (function[0] == function[4] && is_code(census, function[6]) &&
	    is_code(census, function[7]))
		note(census, census->decoder->params_tails, address);
}

/* {vptr, references, data, allocator, count of elements}. A freed one has no references. */
static void check_buffer(struct gt_scan *scan, const struct gt_tf_class *class,
			 const uint64_t *buffer)
{
	if (buffer[1] - 1 < INT32_MAX && buffer[4] >> 48 == 0)
		gt_scan_note_buffer(scan, buffer[2], buffer[4] * class->element_bytes);
}

static void check_vptr(struct census *census, struct gt_scan *scan, uint64_t address,
		       const uint64_t *object)
{
	const struct gt_tf_class *class = gt_tf_class_of_vptr(census->decoder, *object);
	enum gt_tf_kind kind = class->kind;
	if (kind == GT_TF_EXECUTOR || kind == GT_TF_QUEUE || kind == GT_TF_ACCUMULATOR ||
	    kind == GT_TF_SERVER_DEF || kind == GT_TF_LOCAL_DEVICE || kind == GT_TF_KERNEL_DEF)
		note(census, census->decoder->objects[kind], address);
	else if (class->element_bytes)
		check_buffer(scan, class, object);
}

static void check_word(struct gt_scan *scan, uint64_t address, const uint64_t *word, void *data)
{
	struct census *census = data;
	if (!census->is_wanted[(*word - census->all.start) >> census->granule_shift])
		return;
	const struct range *range = range_of(census, *word);
	if (range && !range->is_code)
		check_vptr(census, scan, address, word);
	else if (range && is_code(census, word[1]))
		check_function(census, address - 2 * GT_WORD, word - 2);
}

static int compare_addresses(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
	return (left > right) - (left < right);
}

/* The scan's order varies from run to run, and a snapshot's must not. */
static bool scan_heap(struct census *census, gt_scan_visitor visit, GError **error)
{
	struct gt_tf_decoder *decoder = census->decoder;
	bool is_whole = gt_target_scan(decoder->target, decoder->look->samples, census->all.start,
				       census->all.start + census->all.size, visit, census, error);
	for (int kind = 0; kind < GT_TF_KINDS; kind++)
		g_array_sort(decoder->objects[kind], compare_addresses);
	g_array_sort(decoder->done_callbacks, compare_addresses);
	g_array_sort(decoder->params_tails, compare_addresses);
	return is_whole;
}

/* Vtables need relocating, so they lie after the code: in RELRO, or else in writable data. */
static void add_ranges(struct census *census, struct gt_image *image)
{
	struct gt_target *target = census->decoder->target;
	GElf_Phdr relro = { 0 };
	bool has_relro =
		gt_image_elf(target, image) && gt_elf_segment(image->elf, PT_GNU_RELRO, &relro);
	if (has_relro) {
		struct range range = { relro.p_vaddr + image->bias, relro.p_memsz, false };
		g_array_append_val(census->ranges, range);
	}
	bool after_code = false;
	for (unsigned i = 0; i < target->mappings->len; i++) {
		const struct gt_mapping *mapping =
			&g_array_index(target->mappings, struct gt_mapping, i);
		if (mapping->image != image)
			continue;
		struct range range = { mapping->start, mapping->end - mapping->start,
				       mapping->executable };
		after_code |= mapping->executable;
		if (mapping->executable || (after_code && !has_relro))
			g_array_append_val(census->ranges, range);
	}
}

static void add_libraries(struct census *census)
{
	uint64_t low = UINT64_MAX, high = 0;
	gt_each(struct gt_image, image, census->decoder->target->images) {
		// The probe puts a done callback of its own in front of each step's.
		if (!gt_contains(census->decoder->images, image) &&
		    !GT_MATCHES(image->path, "*/libgraphtop-probe*"))
			continue;
		add_ranges(census, image);
		low = MIN(low, image->start);
		high = MAX(high, image->end);
	}
	census->all = (struct range){ low, high - low, false };
	while (census->all.size >> census->granule_shift >= GRANULES)
		census->granule_shift++;
	for (unsigned i = 0; i < census->ranges->len; i++) {
		const struct range *range = &g_array_index(census->ranges, struct range, i);
		uint64_t last = MIN(range->start + range->size - low, census->all.size);
		for (uint64_t granule = (range->start - low) >> census->granule_shift;
		     granule <= last >> census->granule_shift; granule++)
			census->is_wanted[granule] = true;
	}
}

bool gt_tf_scan_heap(struct gt_tf_decoder *decoder, GError **error)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	struct census census = { .decoder = decoder, .ranges = ranges };
	add_libraries(&census);
	if (!scan_heap(&census, check_word, error))
		return false;
	return !census.overflowed ||
	       gt_fail(error, GT_ERROR_FORMAT, "the heap holds more than %d candidates of one kind",
		       GT_MAX_HEAP_HITS);
}

static void check_runner(struct gt_scan *scan, uint64_t address, const uint64_t *word, void *data)
{
	struct census *census = data;
	(void)scan;
	gt_each(struct gt_tf_run, run, census->decoder->runs)
		if (*word == run->runner)
			note(census, census->decoder->params_tails, address);
}

void gt_tf_find_params_by_runner(struct gt_tf_decoder *decoder)
{
	uint64_t low = UINT64_MAX, high = 0;
	gt_each(struct gt_tf_run, run, decoder->runs) {
		low = MIN(low, run->runner);
		high = MAX(high, run->runner);
	}
	// If this fails, the runs have fewer kernels than they count, and that is reported.
	scan_heap(&(struct census){ .decoder = decoder, .all = { low, high + 1 - low, false } },
		  check_runner, NULL);
}
