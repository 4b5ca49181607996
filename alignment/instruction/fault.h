/* From an alignment fault to its instruction, and on to the next one. */
#ifndef GT_FAULT_H
#define GT_FAULT_H
#include "alignment/instruction/instruction.h"

enum {
	GT_STATUS_THUMB = 1 << 5,
	GT_STATUS_BIG_ENDIAN = 1 << 9,
	GT_STATUS_IT = 0x0600fc00,
};

/** A thread's registers. The layout is the same on every host. */
struct gt_arm_cpu {
	uint64_t r[32]; /**< r0 to r14, or x0 to x30 and sp. */
	uint64_t pc;
	uint32_t status;
	uint32_t is_64_bit;
	uint8_t vectors[32 * 8]; /**< d0 to d31 of a 32-bit thread. */
};

/** Access to a thread's memory. Both functions move all of @p size bytes or return false. */
struct gt_arm_memory {
	bool (*read)(void *context, uint64_t address, void *out, size_t size);
	bool (*write)(void *context, uint64_t address, const void *data, size_t size);
	void *context;
};

static inline uint64_t gt_arm_cpu_sp(const struct gt_arm_cpu *cpu)
{
	return cpu->r[cpu->is_64_bit ? GT_A64_SP : GT_ARM_SP];
}

/** The condition and the remaining length of a Thumb IT block. */
static inline uint32_t gt_arm_cpu_it_state(const struct gt_arm_cpu *cpu)
{
	return gt_bits(cpu->status, 15, 10) << 2 | gt_bits(cpu->status, 26, 25);
}

bool gt_instruction_fetch(const struct gt_arm_memory *memory, enum gt_isa isa, uint64_t address,
			  uint32_t *ret);

/** The instruction that @p cpu is about to run. Its opcode is 0 if it cannot be read. */
struct gt_instruction gt_instruction_at_pc(const struct gt_arm_cpu *cpu,
					   const struct gt_arm_memory *memory);

/** The lowest address that the instruction accesses. Not known for GT_FORM_SINGLE. */
uint64_t gt_instruction_address(const struct gt_instruction *instruction,
				const struct gt_arm_cpu *cpu);

/**
 * The instruction that faulted at @p address, with the PC of @p cpu set to it. A 32-bit kernel that
 * is set to fix accesses reports the PC 4 too high for most that it cannot fix; @p kernel_fixes
 * says whether to expect that. If no instruction fits, the form is GT_FORM_UNKNOWN.
 */
struct gt_instruction gt_fault_locate(struct gt_arm_cpu *cpu, const struct gt_arm_memory *memory,
				      uint64_t address, bool kernel_fixes);

/** Exclusives and atomics cannot be emulated, since no other thread may see them half done. */
bool gt_instruction_can_be_emulated(const struct gt_instruction *instruction);

/** Carry out the access and step past the instruction. On failure @p cpu is as it was. */
bool gt_instruction_emulate(const struct gt_instruction *instruction, struct gt_arm_cpu *cpu,
			    const struct gt_arm_memory *memory);

#endif
