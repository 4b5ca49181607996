/* The unwind tables of the Exception Handling ABI for the ARM Architecture. */
#include "common/process/cursor.h"

enum {
	CANNOT_UNWIND = 1,
	ENTRY_BYTES = 8,
	FINISH = 0xb0,
	SP = 13,
	LR = 14,
	PC = 15,
};

/** The opcodes of one function, read from the top byte of each word down. */
struct program {
	const struct gt_peek *peek;
	uint64_t start;
	unsigned next, end;
};

static uint64_t follow(const struct gt_peek *peek, uint64_t address)
{
	uint32_t offset = (uint32_t)gt_peek_int(peek, address) & 0x7fffffff;
	return (uint32_t)(address + (offset | (offset & 0x40000000) << 1));
}

/* The address of the word that holds or leads to the opcodes, or 0. */
static uint64_t find_entry(struct gt_target *target, uint64_t pc)
{
	struct gt_image *image = gt_target_image(target, pc);
	GElf_Phdr table;
	if (target->processor != &gt_arm || !gt_image_elf(target, image) ||
	    !gt_elf_segment(image->elf, PT_ARM_EXIDX, &table))
		return 0;
	uint64_t found = 0;
	for (uint64_t low = 0, high = table.p_memsz / ENTRY_BYTES; low < high;) {
		uint64_t middle = (low + high) / 2;
		uint64_t entry = image->bias + table.p_vaddr + middle * ENTRY_BYTES;
		if (follow(&target->peek, entry) <= pc) {
			found = entry + 4;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found && gt_peek_int(&target->peek, found) != CANNOT_UNWIND ? found : 0;
}

bool gt_exidx_covers(struct gt_target *target, uint64_t pc)
{
	return find_entry(target, pc);
}

static struct program open_program(const struct gt_peek *peek, uint64_t entry)
{
	uint64_t start = gt_peek_int(peek, entry) < 0 ? entry : follow(peek, entry);
	uint32_t head = (uint32_t)gt_peek_int(peek, start);
	if (head >> 24 == 0x80)
		return (struct program){ peek, start, 1, 4 };
	if (head >> 31)
		return (struct program){ peek, start, 2, 4 + 4 * (head >> 16 & 0xff) };
	// The address of a personality routine, whose data starts with a count of words.
	uint32_t more = (uint32_t)gt_peek_int(peek, start + 4) >> 24;
	return (struct program){ peek, start + 4, 1, 4 + 4 * more };
}

static uint32_t next_byte(struct program *program)
{
	if (program->next >= program->end)
		return FINISH;
	return (uint32_t)gt_peek_number(program->peek, program->start + (program->next++ ^ 3), 1);
}

static bool pop(struct gt_cursor *cursor, uint32_t mask)
{
	uint64_t sp = cursor->registers.value[SP], value;
	for (int number = 0; number <= PC; number++) {
		if (!(mask >> number & 1))
			continue;
		if (!gt_cursor_load(cursor, sp, &value))
			return false;
		gt_register_set(&cursor->registers, number, value);
		sp += 4;
	}
	if (!(mask >> SP & 1))
		cursor->registers.value[SP] = sp;
	return mask != 0;
}

/* How far an opcode that restores no core register moves the stack pointer; 0 if it is unknown. */
static int64_t distance_of(uint32_t opcode, struct program *program)
{
	if (opcode < 0x80)
		return (INT64_C(4) * (opcode & 0x3f) + 4) * (opcode & 0x40 ? -1 : 1);
	if (opcode == 0xb2) {
		int64_t words = 0;
		for (uint32_t shift = 0, byte = 0x80; byte & 0x80 && shift < 32; shift += 7) {
			byte = next_byte(program);
			words |= (int64_t)(byte & 0x7f) << shift;
		}
		return 0x204 + 4 * words;
	}
	// The rest pop vector registers. The old FSTMFDX, in 0xb3 and 0xb8, pushed a word more.
	int64_t extra = opcode >> 4 == 0xb ? 4 : 0;
	if (opcode == 0xb3 || opcode == 0xc8 || opcode == 0xc9)
		return INT64_C(8) * ((next_byte(program) & 0xf) + 1) + extra;
	if ((opcode & 0xf8) == 0xb8 || (opcode & 0xf8) == 0xd0)
		return INT64_C(8) * ((opcode & 7) + 1) + extra;
	return 0;
}

static bool run(struct gt_cursor *cursor, uint32_t opcode, struct program *program)
{
	struct gt_registers *registers = &cursor->registers;
	if (opcode >> 4 == 0x8)
		return pop(cursor, (opcode & 0xf) << 12 | next_byte(program) << 4);
	if (opcode >> 4 == 0xa)
		return pop(cursor, ((2U << (opcode & 7)) - 1) << 4 | (opcode >> 3 & 1) << LR);
	if (opcode == 0xb1)
		return pop(cursor, next_byte(program) & 0xf);
	if (opcode >> 4 == 0x9) {
		registers->value[SP] = registers->value[opcode & 0xf];
		return gt_register_is_known(registers, opcode & 0xf);
	}
	int64_t distance = distance_of(opcode, program);
	registers->value[SP] += (uint64_t)distance;
	return distance != 0;
}

enum gt_cursor_result gt_cursor_step_exidx(struct gt_cursor *cursor, uint64_t pc)
{
	uint64_t entry = find_entry(cursor->target, pc);
	if (!entry)
		return GT_CURSOR_NO_RULES;
	struct gt_registers *registers = &cursor->registers;
	struct program program = open_program(&cursor->target->peek, entry);
	registers->known &= ~(UINT64_C(1) << PC);
	for (uint32_t opcode; (opcode = next_byte(&program)) != FINISH;)
		if (!run(cursor, opcode, &program))
			return GT_CURSOR_FAILED;

	// Only a signal frame restores the PC itself.
	cursor->exact_pc = gt_register_is_known(registers, PC);
	if (cursor->exact_pc)
		return GT_CURSOR_MOVED;
	if (!gt_register_is_known(registers, LR))
		return GT_CURSOR_FAILED;
	gt_register_set(registers, PC, registers->value[LR]);
	registers->known &= ~(UINT64_C(1) << LR);
	return GT_CURSOR_MOVED;
}
