/* The instructions of an arm64 file, and the few kinds of them that the checks must understand. */
#ifndef GT_BOARD_ARM64_CODE_H
#define GT_BOARD_ARM64_CODE_H
#include <string.h>

#include "symbolcheck/loader/dso.h"

enum {
	GT_A64_BYTES = 4
};

/** The code of a file, from its first executable byte to its last. */
struct gt_a64_code {
	struct gt_dso *object;
	const uint8_t *bytes;
	uint64_t start, end;
};

bool gt_a64_code_open(struct gt_dso *object, struct gt_a64_code *ret);

/** The instruction at @p address. Outside the code it is 0, which is permanently undefined. */
static inline uint32_t gt_a64_at(const struct gt_a64_code *code, uint64_t address)
{
	uint32_t opcode = 0;
	if (address >= code->start && address < code->end && code->end - address >= sizeof opcode)
		memcpy(&opcode, code->bytes + (address - code->start), sizeof opcode);
	return GUINT32_FROM_LE(opcode);
}

/** The instruction that is @p count places after @p address, or before it if that is negative. */
static inline uint32_t gt_a64_near(const struct gt_a64_code *code, uint64_t address, int count)
{
	return gt_a64_at(code, address + (uint64_t)((int64_t)count * GT_A64_BYTES));
}

enum gt_a64_flow {
	GT_A64_GOES_ON,
	GT_A64_JUMPS,
	GT_A64_MAY_JUMP,
	GT_A64_CALLS,
	GT_A64_CALLS_POINTER,
	GT_A64_LEAVES, /**< A return, or a jump through a register. */
	GT_A64_TRAPS,
};

/** Where the instruction at @p address leads. A direct jump or call sets @p target. */
enum gt_a64_flow gt_a64_flow_at(const struct gt_a64_code *code, uint64_t address, uint64_t *target);

/**
 * The address that the ADD or LDR at @p address forms, together with an ADRP shortly before it; or
 * 0.
 */
uint64_t gt_a64_address_formed(const struct gt_a64_code *code, uint64_t address);

/** Whether @p address holds an instruction, and not one of the tables that code has beside it. */
bool gt_a64_is_instruction(const struct gt_a64_code *code, uint64_t address);

#endif
