#include <string.h>

#include "alignment/instruction/fault.h"

static uint32_t register_value(const struct gt_arm_cpu *cpu, int number)
{
	if (number != GT_ARM_PC)
		return (uint32_t)cpu->r[number];
	return (uint32_t)(cpu->status & GT_STATUS_THUMB ? (cpu->pc + 4) & ~UINT64_C(3)
							: cpu->pc + 8);
}

static uint32_t index_value(const struct gt_instruction *instruction, const struct gt_arm_cpu *cpu)
{
	if (instruction->index == GT_NO_REGISTER)
		return 0;
	uint32_t value = register_value(cpu, instruction->index);
	return instruction->index_subtracts ? -value : value;
}

uint64_t gt_instruction_address(const struct gt_instruction *instruction,
				const struct gt_arm_cpu *cpu)
{
	if (cpu->is_64_bit)
		return cpu->r[instruction->base] + (uint64_t)instruction->offset;
	return register_value(cpu, instruction->base) + (uint32_t)instruction->offset +
	       (instruction->index_offsets ? index_value(instruction, cpu) : 0);
}

bool gt_instruction_can_be_emulated(const struct gt_instruction *instruction)
{
	enum gt_form form = instruction->form;
	return form == GT_FORM_PAIR || form == GT_FORM_MULTIPLE || form == GT_FORM_VFP ||
	       form == GT_FORM_NEON;
}

static void move(bool writes, uint8_t *vector, uint8_t *data, size_t size)
{
	memcpy(writes ? data : vector, writes ? vector : data, size);
}

static void move_structures(const struct gt_instruction *instruction, uint8_t *vectors,
			    uint8_t *data)
{
	const struct gt_structures *s = &instruction->structures;
	size_t element = s->element_bytes;
	size_t start = s->lane < 0 ? 0 : (size_t)s->lane * element;
	size_t end = s->lane < 0 ? 8 : start + element;
	for (size_t repeat = 0; repeat < s->repeats; repeat++)
		for (size_t at = start; at < end; at += element) {
			for (size_t member = 0; member < s->members; member++) {
				size_t number = s->first + repeat + member * s->spacing;
				move(instruction->writes, vectors + 8 * number + at,
				     data + member * element, element);
			}
			if (s->lane != GT_ALL_LANES)
				data += s->members * element;
		}
}

static void move_words(const struct gt_instruction *instruction, struct gt_arm_cpu *cpu,
		       uint8_t *data)
{
	for (size_t i = 0; i < instruction->size / 4; i++) {
		int number = instruction->registers[i];
		uint32_t word = register_value(cpu, number);
		move(instruction->writes, (uint8_t *)&word, data + 4 * i, sizeof word);
		if (instruction->writes)
			continue;
		if (number != GT_ARM_PC) {
			cpu->r[number] = word;
			continue;
		}
		cpu->pc = word & ~1U;
		cpu->status = (cpu->status & ~GT_STATUS_THUMB) | (word & 1 ? GT_STATUS_THUMB : 0);
	}
}

/* Copy from the registers to @p data for a store, and the other way for a load. */
static void transfer(const struct gt_instruction *instruction, struct gt_arm_cpu *cpu,
		     uint8_t *data)
{
	if (instruction->form == GT_FORM_NEON)
		move_structures(instruction, cpu->vectors, data);
	else if (instruction->form == GT_FORM_VFP)
		move(instruction->writes, cpu->vectors + instruction->first_byte, data,
		     instruction->size);
	else
		move_words(instruction, cpu, data);
}

static void step(const struct gt_instruction *instruction, struct gt_arm_cpu *cpu)
{
	cpu->pc += instruction->length;
	uint32_t it = gt_arm_cpu_it_state(cpu);
	it = it & 7 ? (it & 0xe0) | (it << 1 & 0x1f) : 0;
	cpu->status = (cpu->status & ~GT_STATUS_IT) | it >> 2 << 10 | (it & 3) << 25;
}

bool gt_instruction_emulate(const struct gt_instruction *instruction, struct gt_arm_cpu *cpu,
			    const struct gt_arm_memory *memory)
{
	if (!gt_instruction_can_be_emulated(instruction) || cpu->status & GT_STATUS_BIG_ENDIAN)
		return false;
	uint8_t data[GT_LARGEST_ACCESS] = { 0 };
	uint64_t address = gt_instruction_address(instruction, cpu);
	if (instruction->writes)
		transfer(instruction, cpu, data);
	if (instruction->writes ? !memory->write(memory->context, address, data, instruction->size)
				: !memory->read(memory->context, address, data, instruction->size))
		return false;

	if (instruction->writes_back)
		cpu->r[instruction->base] = register_value(cpu, instruction->base) +
					    (uint32_t)instruction->advance +
					    index_value(instruction, cpu);
	step(instruction, cpu);
	// This comes last, since a load may replace the base or the PC.
	if (!instruction->writes)
		transfer(instruction, cpu, data);
	return true;
}
