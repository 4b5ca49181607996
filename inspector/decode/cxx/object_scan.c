#include "inspector/decode/cxx/object_scan.h"

#include "common/freestanding/limits.h"
#include "inspector/decode/python/python.h"

enum {
	GRANULES = 4096
};

struct range {
	uint64_t start, size;
	bool is_code;
};

struct gt_library_ranges {
	GArray *each;
	struct range all;
	// Heaps lie between the libraries too. These tell which equal parts of `all` hold a range.
	bool is_wanted[GRANULES];
	unsigned granule_shift;
};

static const struct range *range_of(const struct gt_library_ranges *ranges, uint64_t word)
{
	for (unsigned i = 0; i < ranges->each->len; i++) {
		const struct range *range = &g_array_index(ranges->each, struct range, i);
		if (word - range->start < range->size)
			return range;
	}
	return NULL;
}

bool gt_object_scan_is_code(const struct gt_object_scan *scan, uint64_t word)
{
	const struct range *range = range_of(scan->ranges, word);
	return range && range->is_code;
}

void gt_object_scan_keep(struct gt_object_scan *scan, GArray *addresses, uint64_t address)
{
	if (addresses->len < GT_MAX_HEAP_HITS)
		g_array_append_val(addresses, address);
	else
		scan->has_overflowed = true;
}

static void check_word(struct gt_scan *pass, uint64_t address, const uint64_t *word, void *data)
{
	struct gt_object_scan *scan = data;
	const struct gt_library_ranges *ranges = scan->ranges;
	if (!ranges->is_wanted[(*word - ranges->all.start) >> ranges->granule_shift])
		return;
	const struct range *range = range_of(ranges, *word);
	scan->pass = pass;
	if (range && !range->is_code) {
		const struct gt_class *class = gt_class_of_vptr(scan->classes, *word);
		if (class->kind >= GT_CLASS_FIRST_KNOWN)
			scan->visit_object(scan, class, address, word);
	} else if (range && scan->visit_function && gt_object_scan_is_code(scan, word[1])) {
		// A std::function is {storage, storage, manager, invoker}.
		scan->visit_function(scan, address - 2 * GT_WORD, word - 2);
	}
}

/* Vtables need relocating, so they lie after the code: in RELRO, or else in writable data. */
static void add_image(const struct gt_object_scan *scan, struct gt_image *image)
{
	struct gt_target *target = scan->look->target;
	GElf_Phdr relro = { 0 };
	bool has_relro =
		gt_image_elf(target, image) && gt_elf_segment(image->elf, PT_GNU_RELRO, &relro);
	if (has_relro) {
		struct range range = { relro.p_vaddr + image->bias, relro.p_memsz, false };
		g_array_append_val(scan->ranges->each, range);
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
		if (mapping->executable ? scan->visit_function != NULL : after_code && !has_relro)
			g_array_append_val(scan->ranges->each, range);
	}
}

static void mark_granules(struct gt_library_ranges *ranges)
{
	while (ranges->all.size >> ranges->granule_shift >= GRANULES)
		ranges->granule_shift++;
	for (unsigned i = 0; i < ranges->each->len; i++) {
		const struct range *range = &g_array_index(ranges->each, struct range, i);
		uint64_t first = range->start - ranges->all.start;
		uint64_t last = MIN(first + range->size, ranges->all.size);
		for (uint64_t granule = first >> ranges->granule_shift;
		     granule <= last >> ranges->granule_shift; granule++)
			ranges->is_wanted[granule] = true;
	}
}

bool gt_look_scan(const struct gt_look *look, uint64_t lowest, uint64_t end, gt_scan_visitor visit,
		  void *data, GError **error)
{
	g_autoptr(GArray) arenas = g_array_new(FALSE, FALSE, sizeof(struct gt_range));
	if (look->python)
		gt_python_find_arenas(look->python, arenas);
	return gt_target_scan(look->target, look->samples, arenas, lowest, end, visit, data, error);
}

bool gt_object_scan_run(struct gt_object_scan *scan, const GPtrArray *images, GError **error)
{
	g_autoptr(GArray) each = g_array_new(FALSE, FALSE, sizeof(struct range));
	struct gt_library_ranges ranges = { .each = each };
	scan->ranges = &ranges;
	uint64_t low = UINT64_MAX, high = 0;
	gt_each(struct gt_image, image, images) {
		add_image(scan, image);
		low = MIN(low, image->start);
		high = MAX(high, image->end);
	}
	ranges.all = (struct range){ low, high - low, false };
	mark_granules(&ranges);
	bool is_whole = gt_look_scan(scan->look, low, high, check_word, scan, error);
	scan->ranges = NULL;
	return is_whole &&
	       (!scan->has_overflowed ||
		gt_fail(error, GT_ERROR_FORMAT,
			"the heap holds more than %d candidates of one kind", GT_MAX_HEAP_HITS));
}

static int compare_addresses(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
	return (left > right) - (left < right);
}

void gt_addresses_sort(GArray *addresses)
{
	g_array_sort(addresses, compare_addresses);
}
