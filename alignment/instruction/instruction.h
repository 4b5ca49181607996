/*
 * ARM's loads and stores, decoded. This folder needs only libc, never allocates and is the same on
 * every host, so it serves the tracer, the preloaded handler and the log reader alike.
 */
#ifndef GT_INSTRUCTION_H
#define GT_INSTRUCTION_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum gt_isa {
	GT_ISA_ARM,
	GT_ISA_THUMB,
	GT_ISA_A64,
};

enum gt_form {
	GT_FORM_UNKNOWN,
	GT_FORM_SINGLE,	  /**< LDR and the like. They trap only on ARMv5 and in device memory. */
	GT_FORM_PAIR,	  /**< LDRD, STRD */
	GT_FORM_MULTIPLE, /**< LDM, STM, PUSH, POP */
	GT_FORM_VFP,
	GT_FORM_NEON,
	GT_FORM_EXCLUSIVE,
	GT_FORM_ORDERED, /**< Acquire and release. */
	GT_FORM_ATOMIC,	 /**< SWP and LSE. */
	GT_FORM_STACK,	 /**< Any access through an A64 stack pointer that is not aligned. */
};

enum {
	GT_NO_REGISTER = -1,
	GT_ARM_SP = 13,
	GT_ARM_PC = 15,
	GT_A64_SP = 31,

	GT_EACH_LANE = -1, /**< One structure in memory for each lane. */
	GT_ALL_LANES = -2, /**< One structure, copied to every lane. */
	GT_LARGEST_ACCESS = 128,
};

/** A NEON access. Member M of a structure uses `repeats` registers from first + M * spacing on. */
struct gt_structures {
	unsigned first, members, spacing, repeats, element_bytes;
	int lane;
	uint8_t hint_bits; /**< Clearing these in the opcode drops the alignment hint. */
};

struct gt_instruction {
	enum gt_isa isa;
	uint32_t opcode; /**< As the kernel prints it: Thumb-2 has its first halfword on top. */
	unsigned length;
	enum gt_form form;
	bool writes;
	unsigned required, size; /**< In bytes. */

	/* The address is base + offset, and write-back leaves base + advance. */
	int base;
	int32_t offset, advance;
	bool writes_back;
	int index; /**< A register that adds to the advance. */
	bool index_subtracts, index_offsets;

	uint8_t registers[16];		 /**< Pairs and multiples, in the order of memory. */
	unsigned first_byte;		 /**< VFP: where in the vector registers the data starts. */
	struct gt_structures structures; /**< NEON */
};

/** Anything but a load or store that can trap has the form GT_FORM_UNKNOWN. */
struct gt_instruction gt_instruction_decode(enum gt_isa isa, uint32_t opcode);

/** Whether Linux emulates the instruction when /proc/cpu/alignment says to fix accesses. */
static inline bool gt_instruction_is_fixable_by_kernel(const struct gt_instruction *instruction)
{
	enum gt_form form = instruction->form;
	return instruction->isa != GT_ISA_A64 &&
	       (form == GT_FORM_SINGLE || form == GT_FORM_PAIR || form == GT_FORM_MULTIPLE);
}

static inline uint32_t gt_bits(uint32_t word, int high, int low)
{
	return word >> low & ((2U << (high - low)) - 1);
}

static inline bool gt_bit(uint32_t word, int number)
{
	return word >> number & 1;
}

/* The parts of the decoder. */
void gt_instruction_decode_neon(struct gt_instruction *instruction);
void gt_instruction_decode_a64(struct gt_instruction *instruction);

#endif
