/* Slots as a core file holds them: the stored layout, and what corruption does to a reader. */
#include <string.h>

#include "common/base/json.h"
#include "common/freestanding/slots/json.h"
#include "common/freestanding/slots/layout.h"
#include "inspector/analyze/diagnosis.h"
#include "inspector/source/slots.h"
#include "tests/unit/support.h"

static bool read_bytes(void *context, uint64_t address, void *out, size_t size)
{
	const GByteArray *bytes = context;
	if (address > bytes->len || size > bytes->len - address)
		return false;
	memcpy(out, bytes->data + address, size);
	return true;
}

static GByteArray *golden_slots(void)
{
	char *contents;
	size_t size;
	assert_true(
		g_file_get_contents(GT_FIXTURES "/snapshots/slots-1.bin", &contents, &size, NULL));
	return g_byte_array_new_take((guint8 *)contents, size);
}

static struct gt_snapshot *load(GByteArray *bytes, GError **error)
{
	return gt_snapshot_from_slots(&(struct gt_peek){ read_bytes, bytes }, 0, GT_ABSENT,
				      GT_DEPTH_DETAILS, "core", error);
}

TEST(the_golden_slots_are_read_whole)
{
	g_autoptr(GByteArray) bytes = golden_slots();
	g_autoptr(gt_snapshot) snapshot = load(bytes, NULL);
	assert_non_null(snapshot);
	const struct gt_process *process = snapshot->processes->pdata[0];
	assert_string_equal(process->task, "/job:worker/replica:0/task:0");
	assert_int_equal(process->members->len, 3);
	assert_int_equal(process->history->len, GT_SLOTS_HISTORY);
	assert_int_equal(process->steps->len, 1);
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
	assert_int_equal(diagnosis->verdict, GT_VERDICT_ERROR);
	assert_non_null(strstr(diagnosis->summary, "warmup/switch"));
}

TEST(corrupt_or_cut_slots_give_a_diagnosis_or_an_error)
{
	static const uint32_t extremes[] = {
		0, 1, 8, 64, 1 << 20, INT32_MAX, UINT32_MAX - 7, UINT32_MAX
	};
	g_autoptr(GRand) chance = g_rand_new_with_seed(3);
	int read = 0, refused = 0;
	for (int round = 0; round < 1500; round++) {
		g_autoptr(GByteArray) bytes = golden_slots();
		uint32_t *words = (void *)bytes->data;
		int count = (int)(bytes->len / sizeof *words);
		for (int hits = g_rand_int_range(chance, 1, 40); hits > 0;) {
			// Small numbers are the offsets, counts and kinds; the rest is mostly text.
			uint32_t *word = &words[g_rand_int_range(chance, 0, count)];
			if (!*word || *word >= 1 << 20)
				continue;
			*word = g_rand_boolean(chance)
					? extremes[g_rand_int_range(chance, 0,
								    G_N_ELEMENTS(extremes))]
					: (uint32_t)g_rand_int_range(chance, 0, count) * 4;
			hits -= 4;
		}
		if (round % 50 == 0)
			g_byte_array_set_size(bytes,
					      (unsigned)g_rand_int_range(chance, 0, count * 4));
		g_autoptr(GError) error = NULL;
		g_autoptr(gt_snapshot) snapshot = load(bytes, &error);
		assert_true(!snapshot != !error);
		if (snapshot)
			gt_diagnosis_free(gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS));
		++*(snapshot ? &read : &refused);
	}
	assert_true(read > 100 && refused > 100);
}

TEST(any_bytes_become_a_string_that_jansson_reads_back)
{
	static const char alphabet[] =
		"a\"\\\n\x01\x7f\x80\xbf\xc0\xc3\xa9\xe0\xe2\x82\xac\xed\xa0\xf0\x9f\xf4\x90\xff";
	g_autoptr(GRand) chance = g_rand_new_with_seed(4);
	for (int round = 0; round < 20000; round++) {
		char text[7] = { 0 }, buffer[64];
		for (int i = g_rand_int_range(chance, 0, sizeof text); i-- > 0;)
			text[i] = alphabet[g_rand_int_range(chance, 0, sizeof alphabet - 1)];
		struct gt_outbuf out = { buffer, sizeof buffer, 0 };
		gt_outbuf_string(&out, text, sizeof text);
		g_autoptr(json_t) json = json_loadb(buffer, out.length, JSON_DECODE_ANY, NULL);
		assert_non_null(json);
		if (g_utf8_validate(text, -1, NULL))
			assert_string_equal(json_string_value(json), text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_golden_slots_are_read_whole),
		cmocka_unit_test(corrupt_or_cut_slots_give_a_diagnosis_or_an_error),
		cmocka_unit_test(any_bytes_become_a_string_that_jansson_reads_back),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
