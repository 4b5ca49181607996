/* The heap scan, on this very process. */
#include <string.h>
#include <sys/mman.h>

#include "common/process/scan.h"
#include "tests/unit/support.h"

#define MARK UINT64_C(0x12345678abcd0000)
#define MIB_WORDS ((size_t)(1 << 20) / GT_WORD)
#define REGION_WORDS (16 * MIB_WORDS)

struct region {
	uint64_t *words;
	size_t buffer_start, buffer_words; /**< Reported as a buffer when a mark is found. */
	GArray *found;
	struct gt_range foreign;
};

static void visit(struct gt_scan *scan, uint64_t address, const uint64_t *word, void *data)
{
	struct region *region = data;
	uint64_t index = (address - (uintptr_t)region->words) / GT_WORD;
	if (index >= REGION_WORDS)
		return;
	assert_memory_equal(word - 2, region->words + index - 2, 5 * GT_WORD);
	g_array_append_val(region->found, index);
	gt_scan_note_buffer(scan, (uintptr_t)(region->words + region->buffer_start),
			    region->buffer_words * GT_WORD);
}

/* Numbers that are no pointers, between guard pages so that it is a mapping of its own. */
static struct region make_region(void)
{
	size_t page = (size_t)getpagesize(), bytes = REGION_WORDS * GT_WORD;
	char *start = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_int_equal(mprotect(start + page, bytes, PROT_READ | PROT_WRITE), 0);
	memset(start + page, 0x3f, bytes);
	return (struct region){ (uint64_t *)(start + page),
				.found = g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
}

static void fill_with_pointers(struct region *region, size_t first_mib)
{
	for (size_t i = first_mib * MIB_WORDS; i < (first_mib + 2) * MIB_WORDS; i++)
		region->words[i] = (uintptr_t)region->words;
}

static unsigned count_marks(struct region *region)
{
	g_autoptr(gt_target) target = gt_target_open(getpid(), NULL);
	g_autoptr(GPtrArray) no_samples = g_ptr_array_new();
	// A sanitizer maps terabytes.
	struct gt_mapping only = *gt_target_mapping(target, (uintptr_t)region->words);
	g_array_set_size(target->mappings, 0);
	g_array_append_val(target->mappings, only);
	g_autoptr(GArray) foreign = g_array_new(FALSE, FALSE, sizeof(struct gt_range));
	g_array_append_val(foreign, region->foreign);
	assert_true(
		gt_target_scan(target, no_samples, foreign, MARK, MARK + 1, visit, region, NULL));
	unsigned count = region->found->len;
	g_array_unref(region->found);
	return count;
}

static void every_word_is_found_once_with_its_neighbours(void **state)
{
	(void)state;
	struct region region = make_region();
	unsigned planted = 0;
	for (size_t edge = MIB_WORDS / 4; edge < REGION_WORDS;
	     edge += MIB_WORDS / 4, planted += 2) {
		region.words[edge - 1] = region.words[edge] = MARK;
		region.words[edge + 1] = MARK + 1;
	}
	assert_int_equal(count_marks(&region), planted);
}

static void a_foreign_heap_is_skipped_to_the_word(void **state)
{
	(void)state;
	struct region region = make_region();
	size_t first = 3 * MIB_WORDS, end = 7 * MIB_WORDS;
	region.foreign = (struct gt_range){ (uintptr_t)(region.words + first),
					    (uintptr_t)(region.words + end) };
	region.words[first - 1] = region.words[first] = region.words[end - 1] = region.words[end] =
		MARK;
	assert_int_equal(count_marks(&region), 2);
}

static void a_buffer_is_skipped_to_the_word_unless_it_holds_objects_again(void **state)
{
	(void)state;
	struct region region = make_region();
	fill_with_pointers(&region, 0);
	fill_with_pointers(&region, 8);
	region.buffer_start = 3 * MIB_WORDS + 5;
	region.buffer_words = 10 * MIB_WORDS;
	size_t end = region.buffer_start + region.buffer_words;
	const size_t seen[] = { 100, region.buffer_start - 1, end, 8 * MIB_WORDS + 7 };
	const size_t skipped[] = { region.buffer_start, 6 * MIB_WORDS + 7, end - 1 };
	for (size_t i = 0; i < G_N_ELEMENTS(seen); i++)
		region.words[seen[i]] = MARK;
	for (size_t i = 0; i < G_N_ELEMENTS(skipped); i++)
		region.words[skipped[i]] = MARK;
	assert_int_equal(count_marks(&region), G_N_ELEMENTS(seen));
}

static void a_large_allocation_in_a_threads_heap_is_skipped_until_it_is_freed(void **state)
{
	(void)state;
	const size_t alignment = 64 << 20, bytes = REGION_WORDS * GT_WORD, large = 10 * MIB_WORDS;
	for (uint64_t is_in_use = 0; is_in_use <= 1; is_in_use++) {
		char *start =
			mmap(NULL, 2 * alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		start += alignment - (uintptr_t)start % alignment;
		assert_int_equal(mprotect(start, bytes, PROT_READ | PROT_WRITE), 0);
		uint64_t *words = memset(start, 0x3f, bytes);
		// glibc's header is {arena, previous heap, size}. Each chunk has its size in its
		// second word.
		words[0] = alignment;
		words[2] = bytes;
		words[4 + 1] = large * GT_WORD | 1;
		words[4 + large + 1] = (REGION_WORDS - 4 - large) * GT_WORD | is_in_use;
		words[5 * MIB_WORDS] = words[4 + large + 100] = MARK;
		struct region region = { words,
					 .found = g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
		assert_int_equal(count_marks(&region), is_in_use ? 1 : 2);
	}
}

static void a_guard_page_hides_nothing_beside_it(void **state)
{
	(void)state;
	enum {
		INSTALL_GUARD = 102
	};
	struct region region = make_region();
	size_t page = (size_t)getpagesize();
	uint64_t *guard = region.words + 3 * MIB_WORDS + page / GT_WORD;
	guard[-10] = guard[page / GT_WORD + 10] = MARK;
	madvise(guard, page, INSTALL_GUARD); // an older kernel leaves the page as it is
	assert_int_equal(count_marks(&region), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_word_is_found_once_with_its_neighbours),
		cmocka_unit_test(a_foreign_heap_is_skipped_to_the_word),
		cmocka_unit_test(a_buffer_is_skipped_to_the_word_unless_it_holds_objects_again),
		cmocka_unit_test(a_large_allocation_in_a_threads_heap_is_skipped_until_it_is_freed),
		cmocka_unit_test(a_guard_page_hides_nothing_beside_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
