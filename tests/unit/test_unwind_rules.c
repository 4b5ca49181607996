/* libunwind and our own evaluator, each on unusual and on damaged unwind rules. */
#include <dwarf.h>
#include <stdlib.h>

#include "common/process/native_unwind.h"
#include "tests/unit/support.h"

#ifdef __x86_64__
/* A function that is never run, with the given directives as its rules. */
#define FUNCTION(name, rules)                                                                      \
	__asm__(".pushsection .text\n" #name ": .cfi_startproc\n" rules                            \
		"\nnop\nnop\n.cfi_endproc\n.popsection");                                          \
	extern const char(name)[] __attribute__((visibility("hidden")))

// As in libcrypto: the CFA is [rsp + 8 + 8 * r9] + 8.
FUNCTION(multiplies, ".cfi_escape 0x0f, 10, 0x77, 8, 0x79, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8");
// As in libmvec: the rule for r12 drops the CFA, and gives rsp + 16.
FUNCTION(drops, ".cfi_def_cfa_offset 48\n.cfi_escape 0x10, 12, 3, 0x13, 0x77, 16");
// The CFA is rsp + 48 if r9 is not 0, by way of DW_OP_bra.
FUNCTION(branches, ".cfi_escape 0x0f, 11, 0x77, 40, 0x79, 0, 0x28, 2, 0, 0x23, 64, 0x23, 8");
FUNCTION(loops_forever, ".cfi_escape 0x0f, 4, 0x96, 0x2f, 0xfc, 0xff");
FUNCTION(divides_the_lowest_number, ".cfi_escape 0x0f, 7, 0x31, 0x08, 63, 0x24, 0x09, 0xff, 0x1b");
FUNCTION(names_a_wild_register,
	 ".cfi_escape 0x09, 16, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 1");
FUNCTION(pops_too_much, ".cfi_escape 0x0f, 3, 0x13, 0x13, 0x22");

enum {
	R9 = 9,
	R12 = 12,
	SAVED_R12 = 0x1212,
	RETURN_ADDRESS = 0x4321
};

static enum gt_cursor_result step(const char *function, bool by_libunwind, struct gt_registers *ret)
{
	uint64_t stack[8] = { [2] = SAVED_R12, [4] = (uintptr_t)&stack[5], [5] = RETURN_ADDRESS };
	uint64_t pc = (uintptr_t)function, sp = (uintptr_t)stack;
	g_autoptr(gt_target) target = gt_target_open(getpid(), NULL);
	struct gt_sample sample = { .stack_start = sp,
				    .stack = (uint8_t *)stack,
				    .stack_bytes = sizeof stack,
				    .word_bytes = sizeof *stack };
	struct gt_cursor cursor = { target, &sample, .exact_pc = true };
	gt_register_set(&cursor.registers, gt_x86_64.pc, pc);
	gt_register_set(&cursor.registers, gt_x86_64.sp, sp);
	gt_register_set(&cursor.registers, R9, 3);

	enum gt_cursor_result result;
	if (by_libunwind) {
		struct gt_native_unwinder *unwinder = gt_native_unwinder_new(GT_NATIVE);
		result = gt_native_unwinder_step(unwinder, &cursor, pc);
		gt_native_unwinder_free(unwinder);
	} else {
		struct gt_image *image = gt_target_image(target, pc);
		struct gt_elf *file = gt_image_elf(target, image);
		Dwarf_Frame *rules = gt_elf_unwind_rules(file, pc - image->bias);
		result = gt_cursor_step_dwarf(&cursor, rules, pc);
		free(rules);
	}
	*ret = cursor.registers;
	ret->value[gt_x86_64.sp] -= sp;
	return result;
}

TEST(both_follow_unusual_rules)
{
	const char *const functions[] = { multiplies, branches, drops };
	for (int by_libunwind = 0; by_libunwind < 2; by_libunwind++) {
		struct gt_registers caller;
		for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
			assert_int_equal(step(functions[i], by_libunwind, &caller),
					 GT_CURSOR_MOVED);
			assert_int_equal(caller.value[gt_x86_64.pc], RETURN_ADDRESS);
			assert_int_equal(caller.value[gt_x86_64.sp], 48);
		}
		assert_true(gt_register_is_known(&caller, R12));
		assert_int_equal(caller.value[R12], SAVED_R12);
	}
}

TEST(both_survive_damaged_rules)
{
	const char *const functions[] = { loops_forever, divides_the_lowest_number,
					  names_a_wild_register, pops_too_much };
	struct gt_registers caller;
	for (int by_libunwind = 0; by_libunwind < 2; by_libunwind++)
		for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
			assert_int_equal(step(functions[i], by_libunwind, &caller),
					 GT_CURSOR_FAILED);
}
#endif

/* The value of -7 and 2 followed by @p atom, on 32-bit ARM. */
static uint64_t on_arm(uint8_t atom)
{
	g_autoptr(gt_target) target = gt_target_from_maps("", &gt_arm);
	const Dwarf_Op ops[] = { { .atom = DW_OP_lit9 },
				 { .atom = DW_OP_consts, .number = (uint64_t)-7 },
				 { .atom = DW_OP_lit2 },
				 { .atom = atom } };
	uint64_t value;
	assert_true(gt_cursor_evaluate(&(struct gt_cursor){ .target = target }, 0, ops,
				       G_N_ELEMENTS(ops), &value));
	return value;
}

TEST(expressions_have_the_word_size_of_the_target)
{
	static const struct {
		uint8_t atom;
		int32_t value;
	} cases[] = {
		{ DW_OP_plus, -5 },	   { DW_OP_minus, -9 }, { DW_OP_mul, -14 },
		{ DW_OP_div, -3 },	   { DW_OP_mod, 1 },	{ DW_OP_and, 0 },
		{ DW_OP_or, -5 },	   { DW_OP_xor, -5 },	{ DW_OP_shl, -28 },
		{ DW_OP_shr, 0x3ffffffe }, { DW_OP_shra, -2 },	{ DW_OP_lt, 1 },
		{ DW_OP_le, 1 },	   { DW_OP_gt, 0 },	{ DW_OP_ge, 0 },
		{ DW_OP_eq, 0 },	   { DW_OP_ne, 1 },	{ DW_OP_neg, -2 },
		{ DW_OP_not, -3 },	   { DW_OP_abs, 2 },	{ DW_OP_drop, -7 },
		{ DW_OP_dup, 2 },	   { DW_OP_over, -7 },	{ DW_OP_swap, -7 },
		{ DW_OP_rot, -7 },	   { DW_OP_nop, 2 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(on_arm(cases[i].atom), (uint32_t)cases[i].value);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
#ifdef __x86_64__
		// This one must be first, since cmocka removes our signal handlers after a test.
		cmocka_unit_test(both_survive_damaged_rules),
		cmocka_unit_test(both_follow_unusual_rules),
#endif
		cmocka_unit_test(expressions_have_the_word_size_of_the_target),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
