#include "alignment/instruction/fault.h"

#include "alignment/instruction/rewrite.h"
#include "common/freestanding/limits.h"

enum {
	SKID = 4,
	A64_STACK_ALIGNMENT = 16,
	FIRST_OF_TWO_HALFWORDS = 0xe800,
};

bool gt_instruction_fetch(const struct gt_arm_memory *memory, enum gt_isa isa, uint64_t address,
			  uint32_t *ret)
{
	uint16_t first, second = 0;
	if (isa != GT_ISA_THUMB)
		return memory->read(memory->context, address, ret, sizeof *ret);
	if (!memory->read(memory->context, address, &first, sizeof first))
		return false;
	bool is_wide = first >= FIRST_OF_TWO_HALFWORDS;
	if (is_wide && !memory->read(memory->context, address + 2, &second, sizeof second))
		return false;
	*ret = is_wide ? (uint32_t)first << 16 | second : first;
	return true;
}

struct gt_instruction gt_instruction_at_pc(const struct gt_arm_cpu *cpu,
					   const struct gt_arm_memory *memory)
{
	enum gt_isa isa = cpu->status & GT_STATUS_THUMB ? GT_ISA_THUMB : GT_ISA_ARM;
	isa = cpu->is_64_bit ? GT_ISA_A64 : isa;
	uint32_t opcode = 0;
	gt_instruction_fetch(memory, isa, cpu->pc, &opcode);
	return gt_instruction_decode(isa, opcode);
}

static bool fits(struct gt_instruction *instruction, const struct gt_arm_cpu *cpu, uint64_t address)
{
	if (instruction->form == GT_FORM_UNKNOWN)
		return false;
	if (cpu->is_64_bit && instruction->base == GT_A64_SP && address == gt_arm_cpu_sp(cpu) &&
	    address % A64_STACK_ALIGNMENT) {
		instruction->form = GT_FORM_STACK;
		instruction->required = A64_STACK_ALIGNMENT;
		return true;
	}
	// A processor may name any byte of the access. The kernel drops a pointer's tag.
	const uint64_t untagged = UINT64_MAX >> 8;
	return instruction->form == GT_FORM_SINGLE ||
	       ((address - gt_instruction_address(instruction, cpu)) & untagged) <
		       instruction->size;
}

struct gt_instruction gt_fault_locate(struct gt_arm_cpu *cpu, const struct gt_arm_memory *memory,
				      uint64_t address, bool kernel_fixes)
{
	uint64_t reported = cpu->pc, likely = reported - (kernel_fixes ? SKID : 0);
	cpu->pc = likely;
	struct gt_instruction first = gt_instruction_at_pc(cpu, memory);
	first = gt_rewrite_original(&first, likely, memory);
	// What the kernel would have fixed, or the processor allows, is not what faulted.
	bool is_plausible = !kernel_fixes ||
			    (!gt_instruction_is_fixable_by_kernel(&first) && first.length == SKID);
	if (is_plausible && fits(&first, cpu, address))
		return first;

	// The mode may have just changed, and it does not apply to what qemu-user runs.
	if (!cpu->is_64_bit && (kernel_fixes || reported % GT_SMALLEST_PAGE >= SKID)) {
		cpu->pc = kernel_fixes ? reported : reported - SKID;
		struct gt_instruction second = gt_instruction_at_pc(cpu, memory);
		if (second.form != GT_FORM_SINGLE && fits(&second, cpu, address) &&
		    (address & (second.required - 1)))
			return second;
	}
	cpu->pc = likely;
	first.form = GT_FORM_UNKNOWN;
	first.required = 0;
	return first;
}
