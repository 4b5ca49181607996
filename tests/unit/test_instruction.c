/* ARM's loads and stores: decoding, finding the one that faulted, emulating and rewriting it. */
#include <string.h>

#include "alignment/disassemble.h"
#include "alignment/instruction/rewrite.h"
#include "tests/unit/support.h"

enum {
	CODE = 0x100,
	DATA = 0x201,
	VST1_ODROID = 0xf9068a1f,
	VLDR_D0_R0 = 0xed900b00,
	VSTR_D1_R0 = 0xed801b00,
	THUMB_LDRD_R0 = 0xe9d02300,
};

static uint8_t bytes[0x400];

static bool read_bytes(G_GNUC_UNUSED void *context, uint64_t address, void *out, size_t size)
{
	return address + size <= sizeof bytes && memcpy(out, bytes + address, size);
}

static bool write_bytes(G_GNUC_UNUSED void *context, uint64_t address, const void *in, size_t size)
{
	return address + size <= sizeof bytes && memcpy(bytes + address, in, size);
}

static const struct gt_arm_memory memory = { read_bytes, write_bytes, NULL };

static void put_thumb(unsigned address, uint32_t opcode)
{
	uint32_t stored = opcode << 16 | opcode >> 16;
	memcpy(bytes + address, &stored, sizeof stored);
}

/* Every register points at DATA, and every byte holds the low bits of its address. */
static struct gt_arm_cpu thumb_cpu(void)
{
	struct gt_arm_cpu cpu = { .pc = CODE, .status = GT_STATUS_THUMB };
	for (size_t i = 0; i < sizeof bytes; i++)
		bytes[i] = (uint8_t)i;
	for (int number = 0; number < GT_ARM_PC; number++)
		cpu.r[number] = DATA;
	return cpu;
}

/* The opcodes are those that GNU as gives for the text. */
TEST(decodes_what_the_assembler_encoded)
{
	static const struct {
		enum gt_isa isa;
		uint32_t opcode;
		const char *text;
		enum gt_form form;
		bool writes;
		unsigned required, size;
	} cases[] = {
		{ GT_ISA_THUMB, 0xf9068a1f, "vst1.8 {d8-d9}, [r6:64]", GT_FORM_NEON, true, 8, 16 },
		{ GT_ISA_ARM, 0xf42102bd, "vld1.32 {d0-d3}, [r1:256]!", GT_FORM_NEON, false, 32,
		  32 },
		{ GT_ISA_ARM, 0xf421070f, "vld1.8 {d0}, [r1]", GT_FORM_NEON, false, 1, 8 },
		{ GT_ISA_THUMB, 0xf9210552, "vld3.16 {d0, d2, d4}, [r1:64], r2", GT_FORM_NEON,
		  false, 8, 24 },
		{ GT_ISA_ARM, 0xf481055f, "vst2.16 {d0[1], d1[1]}, [r1:32]", GT_FORM_NEON, true, 4,
		  4 },
		{ GT_ISA_THUMB, 0xf9a10fdf, "vld4.32 {d0[], d1[], d2[], d3[]}, [r1:128]",
		  GT_FORM_NEON, false, 16, 16 },
		{ GT_ISA_ARM, 0xed501b02, "vldr d17, [r0, #-8]", GT_FORM_VFP, false, 4, 8 },
		{ GT_ISA_THUMB, 0xed630a03, "vstmdb r3!, {s1-s3}", GT_FORM_VFP, true, 4, 12 },
		{ GT_ISA_ARM, 0xe00020f1, "strd r2, r3, [r0], -r1", GT_FORM_PAIR, true, 4, 8 },
		{ GT_ISA_THUMB, 0xe9f07202, "ldrd r7, r2, [r0, #8]!", GT_FORM_PAIR, false, 4, 8 },
		{ GT_ISA_ARM, 0xe9800016, "stmib r0, {r1, r2, r4}", GT_FORM_MULTIPLE, true, 4, 12 },
		{ GT_ISA_THUMB, 0xbd10, "pop {r4, pc}", GT_FORM_MULTIPLE, false, 4, 8 },
		{ GT_ISA_ARM, 0xe5910000, "ldr r0, [r1]", GT_FORM_SINGLE, false, 4, 4 },
		{ GT_ISA_ARM, 0xe1d100f0, "ldrsh r0, [r1]", GT_FORM_SINGLE, false, 2, 2 },
		{ GT_ISA_THUMB, 0x8008, "strh r0, [r1]", GT_FORM_SINGLE, true, 2, 2 },
		{ GT_ISA_THUMB, 0xf8c90000, "str.w r0, [r9]", GT_FORM_SINGLE, true, 4, 4 },
		{ GT_ISA_ARM, 0xe1b02f9f, "ldrexd r2, r3, [r0]", GT_FORM_EXCLUSIVE, false, 8, 8 },
		{ GT_ISA_THUMB, 0xe8421000, "strex r0, r1, [r2]", GT_FORM_EXCLUSIVE, true, 4, 4 },
		{ GT_ISA_THUMB, 0xe8d10f5f, "ldrexh r0, [r1]", GT_FORM_EXCLUSIVE, false, 2, 2 },
		{ GT_ISA_ARM, 0xe181fc90, "stl r0, [r1]", GT_FORM_ORDERED, true, 4, 4 },
		{ GT_ISA_THUMB, 0xe8d10faf, "lda r0, [r1]", GT_FORM_ORDERED, false, 4, 4 },
		{ GT_ISA_ARM, 0xe5d10000, "ldrb r0, [r1]", GT_FORM_UNKNOWN, false, 0, 0 },
		{ GT_ISA_ARM, 0xe0000291, "mul r0, r1, r2", GT_FORM_UNKNOWN, false, 0, 0 },
		{ GT_ISA_THUMB, 0xe8d0f001, "tbb [r0, r1]", GT_FORM_UNKNOWN, false, 0, 0 },
		{ GT_ISA_THUMB, 0xec410b10, "vmov d0, r0, r1", GT_FORM_UNKNOWN, false, 0, 0 },
		{ GT_ISA_A64, 0xc87f0801, "ldxp x1, x2, [x0]", GT_FORM_EXCLUSIVE, false, 16, 16 },
		{ GT_ISA_A64, 0x8803fc01, "stlxr w3, w1, [x0]", GT_FORM_EXCLUSIVE, true, 4, 4 },
		{ GT_ISA_A64, 0x48dffc01, "ldarh w1, [x0]", GT_FORM_ORDERED, false, 2, 2 },
		{ GT_ISA_A64, 0xc8e1ffe2, "casal x1, x2, [sp]", GT_FORM_ATOMIC, true, 8, 8 },
		{ GT_ISA_A64, 0x48207c82, "casp x0, x1, x2, x3, [x4]", GT_FORM_ATOMIC, true, 16,
		  16 },
		{ GT_ISA_A64, 0x78a18002, "swpah w1, w2, [x0]", GT_FORM_ATOMIC, true, 2, 2 },
		{ GT_ISA_A64, 0xb8613002, "ldsetl w1, w2, [x0]", GT_FORM_ATOMIC, true, 4, 4 },
		{ GT_ISA_A64, 0x3d800020, "str q0, [x1]", GT_FORM_SINGLE, true, 16, 16 },
		{ GT_ISA_A64, 0x8b020020, "add x0, x1, x2", GT_FORM_UNKNOWN, false, 0, 0 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct gt_instruction got = gt_instruction_decode(cases[i].isa, cases[i].opcode);
		g_autofree char *text = gt_instruction_text(&got);
		assert_string_equal(text, cases[i].text);
		if (got.form != cases[i].form ||
		    (got.form && (got.writes != cases[i].writes ||
				  got.required != cases[i].required || got.size != cases[i].size)))
			fail_msg("%s: form %d, writes %d, needs %u, moves %u", text, got.form,
				 got.writes, got.required, got.size);
	}
}

TEST(a_pc_that_is_too_high_is_told_from_a_neighbour)
{
	for (int kernel_fixes = 0; kernel_fixes < 2; kernel_fixes++) {
		struct gt_arm_cpu cpu = thumb_cpu();
		put_thumb(CODE - 4, VLDR_D0_R0);
		put_thumb(CODE, VSTR_D1_R0);
		struct gt_instruction found = gt_fault_locate(&cpu, &memory, DATA, kernel_fixes);
		assert_int_equal(found.opcode, kernel_fixes ? VLDR_D0_R0 : VSTR_D1_R0);
		assert_int_equal(cpu.pc, kernel_fixes ? CODE - 4 : CODE);
	}
}

TEST(a_fault_from_before_a_change_of_mode_is_found)
{
	struct gt_arm_cpu cpu = thumb_cpu();
	put_thumb(CODE - 4, 0xbf00bf00);
	put_thumb(CODE, THUMB_LDRD_R0);
	assert_int_equal(gt_fault_locate(&cpu, &memory, DATA, true).opcode, THUMB_LDRD_R0);
	assert_int_equal(cpu.pc, CODE);
}

TEST(an_instruction_that_misses_the_address_is_not_blamed)
{
	struct gt_arm_cpu cpu = thumb_cpu();
	put_thumb(CODE - 4, VLDR_D0_R0);
	put_thumb(CODE, VSTR_D1_R0);
	assert_int_equal(gt_fault_locate(&cpu, &memory, DATA + 8, false).form, GT_FORM_UNKNOWN);
}

/* QEMU does not check the stack pointer, so no guest can show this. */
TEST(a_misaligned_a64_stack_pointer_is_named)
{
	const uint32_t ldr_x1_sp = 0xf94003e1;
	memcpy(bytes + CODE, &ldr_x1_sp, sizeof ldr_x1_sp);
	for (uint64_t sp = 0x200; sp <= 0x208; sp += 8) {
		struct gt_arm_cpu cpu = { .pc = CODE, .is_64_bit = true, .r[GT_A64_SP] = sp };
		struct gt_instruction found = gt_fault_locate(&cpu, &memory, sp, false);
		assert_int_equal(found.form, sp % 16 ? GT_FORM_STACK : GT_FORM_SINGLE);
		assert_false(gt_instruction_can_be_emulated(&found));
	}
}

TEST(interleaves_writes_back_and_leaves_the_it_block)
{
	struct gt_arm_cpu cpu = thumb_cpu();
	cpu.status |= 0x0800; // The last instruction of IT EQ.
	struct gt_instruction vld2 = gt_instruction_decode(GT_ISA_THUMB, 0xf920081d);
	assert_true(gt_instruction_emulate(&vld2, &cpu, &memory));
	assert_memory_equal(cpu.vectors, "\1\3\5\7\11\13\15\17\2\4\6\10\12\14\16\20\0", 17);
	assert_int_equal(cpu.r[0], DATA + 16);
	assert_int_equal(cpu.pc, CODE + 4);
	assert_int_equal(cpu.status, GT_STATUS_THUMB);
}

TEST(what_cannot_be_done_changes_nothing)
{
	static const struct {
		uint32_t opcode, status, base;
	} cases[] = {
		{ 0xe8500f00, 0, DATA }, // LDREX
		{ VLDR_D0_R0, GT_STATUS_BIG_ENDIAN, DATA },
		{ 0xe8f02302, 0, sizeof bytes - 7 }, // LDRD with write-back, past the end
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct gt_arm_cpu cpu = thumb_cpu();
		cpu.status |= cases[i].status;
		cpu.r[0] = cases[i].base;
		const struct gt_arm_cpu before = cpu;
		struct gt_instruction found = gt_instruction_decode(GT_ISA_THUMB, cases[i].opcode);
		assert_false(gt_instruction_emulate(&found, &cpu, &memory));
		assert_memory_equal(&cpu, &before, sizeof cpu);
	}
}

static uint32_t no_page(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint32_t hint)
{
	return 0;
}

static bool write_code(void *context, uint32_t address, const void *code, size_t size)
{
	return write_bytes(context, address, code, size);
}

TEST(rewriting_drops_a_hint_and_gives_up_without_a_page)
{
	const struct gt_patcher patcher = { no_page, NULL, write_code, NULL };
	const uint32_t cases[][2] = { { VST1_ODROID, 0xf9068a0f }, { VLDR_D0_R0, VLDR_D0_R0 } };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct gt_arm_cpu cpu = thumb_cpu();
		put_thumb(CODE, cases[i][0]);
		struct gt_instruction found = gt_instruction_at_pc(&cpu, &memory);
		assert_int_equal(gt_rewrite(&found, &cpu, &patcher), cases[i][0] != cases[i][1]);
		assert_int_equal(gt_instruction_at_pc(&cpu, &memory).opcode, cases[i][1]);
	}
}

/* Code is untrusted. The sanitizers watch this one. */
TEST(any_word_is_safe_to_emulate)
{
	static const uint32_t tops[] = { 0xf4, 0xf9, 0xec, 0xed, 0xe8, 0xe9, 0xe0, 0xe1 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	const struct gt_arm_cpu start = thumb_cpu();
	unsigned emulated = 0;
	for (unsigned i = 0; i < 200000; i++) {
		uint32_t opcode = tops[i / 2 % G_N_ELEMENTS(tops)] << 24 | g_rand_int(random) >> 8;
		struct gt_instruction found =
			gt_instruction_decode(i % 2 ? GT_ISA_THUMB : GT_ISA_ARM, opcode);
		struct gt_arm_cpu cpu = start;
		emulated += gt_instruction_emulate(&found, &cpu, &memory);
		assert_in_range(found.size, 0, GT_LARGEST_ACCESS);
		assert_int_equal(found.required & (found.required - 1), 0);
	}
	assert_true(emulated > 10000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decodes_what_the_assembler_encoded),
		cmocka_unit_test(a_pc_that_is_too_high_is_told_from_a_neighbour),
		cmocka_unit_test(a_fault_from_before_a_change_of_mode_is_found),
		cmocka_unit_test(an_instruction_that_misses_the_address_is_not_blamed),
		cmocka_unit_test(a_misaligned_a64_stack_pointer_is_named),
		cmocka_unit_test(interleaves_writes_back_and_leaves_the_it_block),
		cmocka_unit_test(what_cannot_be_done_changes_nothing),
		cmocka_unit_test(rewriting_drops_a_hint_and_gives_up_without_a_page),
		cmocka_unit_test(any_word_is_safe_to_emulate),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
