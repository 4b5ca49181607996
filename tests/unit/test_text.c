#include <string.h>

#include "common/base/text.h"
#include "common/elf/demangle.h"
#include "common/process/denial.h"
#include "tests/unit/support.h"

#define ASSERT_TEXT(call, expected)                                                                \
	do {                                                                                       \
		g_autofree char *text = (call);                                                    \
		assert_string_equal(text, expected);                                               \
	} while (0)

TEST(only_harmless_characters_are_printed)
{
	ASSERT_TEXT(gt_text_printable("größe 数据 \"x\""), "größe 数据 \"x\"");
	ASSERT_TEXT(gt_text_printable("a\033[2J\r\n"), "a\\x1b[2J\\x0d\\x0a");
	ASSERT_TEXT(gt_text_printable("\xc2\x9b \xff \xe6\x95"), "\\u009b \\xff \\xe6\\x95");
	const char right_to_left[] = { '\xe2', '\x80', '\xae', 0 };
	ASSERT_TEXT(gt_text_printable(right_to_left), "\\u202e");
}

TEST(a_byte_order_mark_decides_the_encoding_and_is_dropped)
{
	static const struct {
		const char *bytes;
		gssize length;
		const char *text;
	} cases[] = {
		{ "\xc3\xa9", 2, "é" },
		{ "\xef\xbb\xbf\xc3\xa9", 5, "é" },
		{ "\xff\xfe\xe9\0", 4, "é" },
		{ "\xfe\xff\0\xe9", 4, "é" },
		{ "\xff\xfe\0\0\xe9\0", 6, " é" },
		{ "\xff\xfe", 2, "" },
		{ "\xef\xbb", 2, "\xef\xbb" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) text = g_string_new_len(cases[i].bytes, cases[i].length);
		gt_text_decode(text);
		assert_string_equal(text->str, cases[i].text);
	}
}

TEST(width_counts_the_columns_of_what_is_printed)
{
	assert_int_equal(gt_text_width("größe"), 5);
	assert_int_equal(gt_text_width("数据"), 4);
	assert_int_equal(gt_text_width("e\u0301"), 1);
	assert_int_equal(gt_text_width("\033\xff"), 8);
}

TEST(durations_use_the_unit_that_a_person_would)
{
	ASSERT_TEXT(gt_text_duration(850 * GT_MILLISECOND), "850 ms");
	ASSERT_TEXT(gt_text_duration(119 * GT_SECOND), "119 s");
	ASSERT_TEXT(gt_text_duration(2460 * GT_SECOND), "41 min");
	ASSERT_TEXT(gt_text_duration(11100 * GT_SECOND), "3 h 5 min");
	ASSERT_TEXT(gt_text_duration(300000 * GT_SECOND), "3 days");
}

TEST(long_lists_are_counted)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
	for (const char *const *name = (const char *const[]){ "a", "b", "a", "c", NULL }; *name;
	     name++)
		gt_text_add_once(items, *name);
	ASSERT_TEXT(gt_text_list(items, 3), "a, b and c");
	ASSERT_TEXT(gt_text_list(items, 1), "a and 2 more");
}

TEST(symbols_keep_their_scope_and_lose_the_rest)
{
	static const char *const cases[][2] = {
		{ "read@@GLIBC_2.2.5", "read" },
		{ "helper.isra.0", "helper" },
		{ "_Znot_mangled", "_Znot_mangled" },
		{ "_ZN1a12_GLOBAL__N_15StateINS_1PEE7ProcessEi.cold", "a::State::Process" },
		{ "_ZN12_GLOBAL__N_13runEv", "run" },
		{ "_ZNK1a4nameB5cxx11Ev", "a::name" },
		{ "_ZN1a1blsEi", "a::b::operator<<" },
		{ "_ZZN1a3RunEiENKUlvE_clEv", "a::Run::{lambda#1}::operator()" },
		{ "_ZNSt17_Function_handlerIFviiEZN1a3RunEiEUliiE_E9_M_invokeERKSt9_Any_data",
		  "a::Run::{lambda#1}" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		ASSERT_TEXT(gt_demangle_short(cases[i][0]), cases[i][1]);
}

TEST(a_refusal_is_put_down_to_its_cause)
{
	static const struct {
		struct gt_denial access;
		const char *cause;
	} cases[] = {
		{ { .may_trace_any = true, .yama_scope = 3 }, "reboot" },
		{ { .own_uid = 0, .target_uid = 7 }, "CAP_SYS_PTRACE" },
		{ { .own_uid = 5, .target_uid = 7, .yama_scope = 1 }, "another user (uid 7)" },
		{ { .own_uid = 5, .target_uid = 5 }, "not dumpable" },
		{ { .own_uid = 5, .target_uid = 5, .dumpable = true, .yama_scope = 1 },
		  "ptrace_scope is 1" },
		{ { .may_trace_any = true, .yama_scope = 2, .tracer = 99 }, "pid 99" },
		{ { .may_trace_any = true, .seccomp = true }, "seccomp" },
		{ { .may_trace_any = true, .memory_is_closed = true }, "CAP_DAC_READ_SEARCH" },
		{ { .may_trace_any = true }, "audit log" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		assert_false(gt_denial_explain(&cases[i].access, &error));
		if (!strstr(error->message, cases[i].cause))
			fail_msg("case %zu: %s", i, error->message);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_harmless_characters_are_printed),
		cmocka_unit_test(durations_use_the_unit_that_a_person_would),
		cmocka_unit_test(a_byte_order_mark_decides_the_encoding_and_is_dropped),
		cmocka_unit_test(width_counts_the_columns_of_what_is_printed),
		cmocka_unit_test(long_lists_are_counted),
		cmocka_unit_test(symbols_keep_their_scope_and_lose_the_rest),
		cmocka_unit_test(a_refusal_is_put_down_to_its_cause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
