#include <string.h>

#include "common/freestanding/layout/protobuf.h"
#include "common/freestanding/layout/rtti.h"
#include "common/freestanding/tensorflow/kernel.h"
#include "tests/unit/support.h"

#define BASE UINT64_C(0x7f0000000000)
#define AT(index) (BASE + GT_WORD * (index))
#define PUT(index, ...)                                                                            \
	put(index, (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ }))

static uint64_t memory[512];

static bool read_memory(G_GNUC_UNUSED void *context, uint64_t address, void *out, size_t size)
{
	if (address - BASE > sizeof memory || size > sizeof memory - (address - BASE))
		return false;
	memcpy(out, (char *)memory + (address - BASE), size);
	return true;
}

static const struct gt_peek peek = { read_memory, NULL };

static void put(size_t index, const void *bytes, size_t size)
{
	memcpy(memory + index, bytes, size);
}

static void put_text(size_t index, const char *text)
{
	put(index, text, strlen(text) + 1);
}

static void put_short_string(size_t index, const char *text)
{
	PUT(index, AT(index + 2), strlen(text));
	put_text(index + 2, text);
}

TEST(strings_of_both_abis_are_read_and_lookalikes_are_not)
{
	struct gt_string string;
	memset(memory, 0, sizeof memory);
	put_short_string(0, "short");
	PUT(4, AT(20), 22, 30);
	put_text(20, "longer than the inline");
	PUT(8, AT(33));
	PUT(30, 3, 3, 0);
	put_text(33, "old");
	PUT(12, AT(20), 5, 30); // the length does not end at the NUL

	assert_true(gt_string_read(&peek, AT(0), &string));
	assert_string_equal(string.text, "short");
	assert_true(gt_string_read(&peek, AT(4), &string));
	assert_int_equal(string.footprint, 32);
	assert_true(gt_string_read(&peek, AT(8), &string));
	assert_string_equal(string.text, "old");
	assert_int_equal(string.footprint, 8);
	assert_false(gt_string_read(&peek, AT(12), &string));
}

TEST(a_deque_is_measured_across_its_blocks)
{
	struct gt_deque deque;
	memset(memory, 0, sizeof memory);
	PUT(0, AT(20), 8, AT(160), AT(100), AT(164), AT(23), AT(208), AT(200), AT(264), AT(24));
	PUT(23, AT(100), AT(200));
	assert_true(gt_deque_read(&peek, AT(0), &deque));
	assert_int_equal(gt_deque_bytes(&deque), 12 * GT_WORD);
	assert_int_equal(gt_deque_address(&peek, &deque, 5 * GT_WORD), AT(201));
	memory[24] = AT(300);
	assert_false(gt_deque_read(&peek, AT(0), &deque));
}

static uint64_t measure_entry(const struct gt_peek *from, uint64_t pair)
{
	struct gt_string value;
	return gt_peek_word(from, pair) < 100 && gt_string_read(from, pair + GT_WORD, &value) &&
			       value.text[0]
		       ? 5 * GT_WORD
		       : 0;
}

static void sum_keys(const struct gt_peek *from, uint64_t pair, void *sum)
{
	*(uint64_t *)sum += gt_peek_word(from, pair);
}

TEST(a_map_is_read_whole_or_not_at_all)
{
	uint64_t sum = 0;
	const struct gt_map_reader reader = { measure_entry, sum_keys, &sum };
	memset(memory, 0, sizeof memory);
	PUT(1, UINT64_C(4) << 32 | 2, 0, AT(10));
	PUT(10, 0, AT(20), 0, 0);
	PUT(20, AT(30), 3);
	put_short_string(22, "three");
	PUT(30, 0, 4);
	put_short_string(32, "four");
	assert_true(gt_protobuf_map(&peek, AT(0), AT(4), &reader));
	assert_int_equal(sum, 7);

	memory[30] = AT(20); // a loop
	assert_false(gt_protobuf_map(&peek, AT(0), AT(4), &reader));
	assert_int_equal(sum, 7);
}

TEST(an_int_with_old_padding_is_not_taken_for_a_string_field)
{
	struct gt_string string;
	memset(memory, 0, sizeof memory);
	put_short_string(0, "stranger");
	put_short_string(4, "name");
	PUT(12, BASE + 1, AT(4));
	assert_int_equal(gt_protobuf_first_string(&peek, AT(10), &string), AT(13));
	assert_string_equal(string.text, "name");
}

TEST(a_class_is_known_by_its_bases_even_if_they_loop)
{
	memset(memory, 0, sizeof memory);
	PUT(0, AT(4), 0, 0, AT(10));	 // the object, then its vtable
	PUT(10, AT(21), AT(50), AT(13)); // type_info of Derived
	PUT(13, AT(21), AT(55), AT(10)); // of Base, which claims to derive from Derived
	PUT(20, AT(22), 0, 0, AT(40));	 // the vtable and type_info of both
	put_text(40, "N10__cxxabiv120__si_class_type_infoE");
	put_text(50, "*7Derived");
	put_text(55, "4Base");
	assert_true(gt_rtti_is_a(&peek, AT(0), "7Derived"));
	assert_true(gt_rtti_is_a(&peek, AT(0), "4Base"));
	assert_false(gt_rtti_is_a(&peek, AT(0), "5Other"));
}

TEST(random_pointers_are_never_taken_for_a_kernel)
{
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);
	for (int round = 0; round < 200; round++) {
		for (size_t i = 0; i < G_N_ELEMENTS(memory); i++) {
			uint64_t small =
				(uint64_t)g_rand_int_range(chance, 0, G_N_ELEMENTS(memory));
			const uint64_t choices[] = { AT(small), AT(small), small % 9, 0, ~small };
			memory[i] = choices[g_rand_int_range(chance, 0, G_N_ELEMENTS(choices))];
		}
		for (size_t i = 0; i < G_N_ELEMENTS(memory); i += 7) {
			struct gt_tf_kernel_layout layout = { 0 };
			struct gt_tf_node_def def;
			uint64_t sum = 0;
			assert_false(gt_tf_kernel_node_def(&peek, &layout, AT(i), &def));
			gt_protobuf_map(&peek, AT(i), AT(i + 4),
					&(struct gt_map_reader){ measure_entry, sum_keys, &sum });
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(strings_of_both_abis_are_read_and_lookalikes_are_not),
		cmocka_unit_test(a_deque_is_measured_across_its_blocks),
		cmocka_unit_test(a_map_is_read_whole_or_not_at_all),
		cmocka_unit_test(an_int_with_old_padding_is_not_taken_for_a_string_field),
		cmocka_unit_test(a_class_is_known_by_its_bases_even_if_they_loop),
		cmocka_unit_test(random_pointers_are_never_taken_for_a_kernel),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
