/* Recognising calls in ARM, Thumb and A64 code. A return address into Thumb code is odd. */
#include "common/process/target.h"

static uint32_t code_at(struct gt_target *target, uint64_t address)
{
	return (uint32_t)gt_peek_int(&target->peek, address);
}

static int64_t sign_extend(uint32_t value, int bits)
{
	return (int64_t)(value & ((1U << bits) - 1)) - (value >> (bits - 1) & 1 ? 1 << bits : 0);
}

/* Where the BL or BLX before @p address leads, or 0. */
static uint64_t arm_callee(struct gt_target *target, uint64_t address)
{
	uint64_t end = address & gt_arm.code_mask;
	uint32_t code = code_at(target, end - 4);
	if (!(address & 1)) {
		uint64_t callee = end + 4 + (uint64_t)(4 * sign_extend(code, 24));
		if (code >> 25 == 0x7d)
			return callee + (code >> 23 & 2);
		return (code >> 24 & 0xf) == 0xb ? callee : 0;
	}
	uint32_t first = code & 0xffff, second = code >> 16, sign = first >> 10 & 1;
	if (first >> 11 != 0x1e || second >> 14 != 3)
		return 0;
	uint32_t i1 = (second >> 13 & 1) == sign, i2 = (second >> 11 & 1) == sign;
	uint32_t halfwords =
		sign << 23 | i1 << 22 | i2 << 21 | (first & 0x3ff) << 11 | (second & 0x7ff);
	bool stays_thumb = second >> 12 & 1;
	return (stays_thumb ? end : end & ~UINT64_C(3)) +
	       (uint64_t)(2 * sign_extend(halfwords, 24));
}

static bool arm_is_return_address(struct gt_target *target, uint64_t address)
{
	if (address % 4 == 2 || !gt_target_is_code(target, address))
		return false;
	uint32_t code = code_at(target, (address & gt_arm.code_mask) - 4);
	bool is_indirect =
		address & 1 ? (code >> 16 & 0xff87) == 0x4780 : (code & 0x0ffffff0) == 0x012fff30;
	return is_indirect || arm_callee(target, address);
}

/* A PLT entry adds constants to the PC in ip, and ends in `ldr pc, [ip, #offset]!`. */
static uint64_t past_plt(struct gt_target *target, uint64_t function)
{
	uint64_t at = function;
	if (code_at(target, at) >> 12 != 0xe28fc)
		return function;
	uint32_t slot = (uint32_t)at + 8, code = code_at(target, at);
	do {
		uint32_t value = code & 0xff, rotation = code >> 7 & 30;
		slot += value >> rotation | value << (-rotation & 31);
		code = code_at(target, at += 4);
	} while (code >> 12 == 0xe28cc && at - function < 12);
	return code >> 12 == 0xe5bcf ? code_at(target, slot + (code & 0xfff)) & gt_arm.code_mask
				     : function;
}

static uint64_t arm_final_callee(struct gt_target *target, uint64_t return_address)
{
	uint64_t callee =
		gt_target_is_code(target, return_address) ? arm_callee(target, return_address) : 0;
	return callee ? past_plt(target, callee) : 0;
}

static bool arm_calls(struct gt_target *target, uint64_t return_address, uint64_t function)
{
	return arm_final_callee(target, return_address) == function;
}

/* glibc's clone() has no unwind rules. It follows the call with `mov r7, #SYS_exit; svc 0`. */
static bool arm_ends_thread(struct gt_target *target, uint64_t address)
{
	uint32_t first = code_at(target, address), second = code_at(target, address + 4);
	return first == 0xdf002701 || (first == 0x0701f04f && (uint16_t)second == 0xdf00) ||
	       (first == 0xe3a07001 && second == 0xef000000);
}

const struct gt_processor gt_arm = {
	.name = "arm",
	.word = 4,
	.fp = 11,
	.sp = 13,
	.link = 14,
	.pc = 15,
	.callee_saved = 0x0ff0,
	.code_mask = 0xfffffffe,
	.is_return_address = arm_is_return_address,
	.calls = arm_calls,
	.callee = arm_final_callee,
	.ends_thread = arm_ends_thread,
};

static uint32_t a64_call_before(struct gt_target *target, uint64_t address)
{
	return address % 4 == 0 && gt_target_is_code(target, address) ? code_at(target, address - 4)
								      : 0;
}

static bool a64_is_return_address(struct gt_target *target, uint64_t address)
{
	uint32_t code = a64_call_before(target, address & gt_arm64.code_mask);
	return code >> 26 == 0x25 || (code & 0xfefff000) == 0xd63f0000; // BL; BLR and BLRAA
}

static bool a64_calls(struct gt_target *target, uint64_t return_address, uint64_t function)
{
	return_address &= gt_arm64.code_mask;
	uint32_t code = a64_call_before(target, return_address);
	return code >> 26 == 0x25 &&
	       return_address - 4 + (uint64_t)(4 * sign_extend(code, 26)) == function;
}

const struct gt_processor gt_arm64 = {
	.name = "aarch64",
	.word = 8,
	.fp = 29,
	.sp = 31,
	.link = 30,
	.pc = 32,
	.callee_saved = 0x3ff80000,
	.code_mask = (UINT64_C(1) << 48) - 1,
	.is_return_address = a64_is_return_address,
	.calls = a64_calls,
};
