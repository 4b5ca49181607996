/* The stack machine of DWARF expressions, with every operation that unwind rules may use. */
#include <dwarf.h>

#include "common/process/cursor.h"

enum {
	MOST_VALUES = 64,
	MOST_OPERATIONS = 1024, /**< A damaged expression may loop. */
	BRANCH_BYTES = 3,
};

struct machine {
	const struct gt_cursor *cursor;
	uint64_t cfa;
	uint64_t sign_bit; /**< Values have the target's word size. */
	uint64_t stack[MOST_VALUES];
	size_t depth;
	bool has_failed;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MOST_VALUES)
		machine->has_failed = true;
	else
		machine->stack[machine->depth++] = value & (2 * machine->sign_bit - 1);
}

static uint64_t pick(struct machine *machine, uint64_t from_top)
{
	if (from_top < machine->depth)
		return machine->stack[machine->depth - 1 - from_top];
	machine->has_failed = true;
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = pick(machine, 0);
	machine->depth -= machine->depth > 0;
	return value;
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
	return (int64_t)((value ^ machine->sign_bit) - machine->sign_bit);
}

static uint64_t register_value(struct machine *machine, uint64_t number)
{
	if (gt_register_is_known(&machine->cursor->registers, number))
		return machine->cursor->registers.value[number];
	machine->has_failed = true;
	return 0;
}

static uint64_t load(struct machine *machine, uint64_t address, uint64_t bytes)
{
	uint64_t word;
	machine->has_failed |= !gt_cursor_load(machine->cursor, address, &word);
	return bytes < sizeof word ? word & ((UINT64_C(1) << 8 * bytes) - 1) : word;
}

static uint64_t combine(struct machine *machine, uint8_t atom, uint64_t left, uint64_t right)
{
	int64_t signed_left = as_signed(machine, left), signed_right = as_signed(machine, right);
	if ((atom == DW_OP_div || atom == DW_OP_mod) && !right) {
		machine->has_failed = true;
		return 0;
	}
	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div: // The lowest number divided by -1 would trap.
		return signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
	case DW_OP_mod:
		return left % right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_left >> MIN(right, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return signed_left < signed_right;
	case DW_OP_le:
		return signed_left <= signed_right;
	case DW_OP_gt:
		return signed_left > signed_right;
	case DW_OP_ge:
		return signed_left >= signed_right;
	default:
		machine->has_failed = true;
		return 0;
	}
}

/* Pops the operands of an operation that has one result, and returns that result. */
static uint64_t compute(struct machine *machine, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return op->number;
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return op->atom - DW_OP_lit0;
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return register_value(machine, op->atom - DW_OP_breg0) + op->number;
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return machine->cfa;
	case DW_OP_regx:
		return register_value(machine, op->number);
	case DW_OP_bregx:
		return register_value(machine, op->number) + op->number2;
	case DW_OP_dup:
		return pick(machine, 0);
	case DW_OP_over:
		return pick(machine, 1);
	case DW_OP_pick:
		return pick(machine, op->number);
	case DW_OP_deref:
		return load(machine, pop(machine), sizeof(uint64_t));
	case DW_OP_deref_size:
		return load(machine, pop(machine), op->number);
	case DW_OP_plus_uconst:
		return pop(machine) + op->number;
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	case DW_OP_abs:
		return pick(machine, 0) & machine->sign_bit ? -pop(machine) : pop(machine);
	default: {
		uint64_t right = pop(machine), left = pop(machine);
		return combine(machine, op->atom, left, right);
	}
	}
}

/* Moves the top value below the next @p count - 1. */
static void rotate(struct machine *machine, size_t count)
{
	pick(machine, count - 1);
	for (size_t i = 1; !machine->has_failed && i < count; i++) {
		uint64_t *upper = &machine->stack[machine->depth - i], value = *upper;
		*upper = upper[-1];
		upper[-1] = value;
	}
}

/* Returns the index of the operation that a branch leads to, or @p count for the end. */
static size_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_BYTES + (uint64_t)(int16_t)branch->number;
	size_t index = 0;
	while (index < count && ops[index].offset != offset)
		index++;
	return index;
}

bool gt_cursor_evaluate(const struct gt_cursor *cursor, uint64_t cfa, const Dwarf_Op *ops,
			size_t count, uint64_t *ret)
{
	struct machine machine = { .cursor = cursor,
				   .cfa = cfa,
				   .sign_bit = UINT64_C(1)
					       << (8 * cursor->target->processor->word - 1) };
	size_t next = 0;
	for (int done = 0; next < count && done < MOST_OPERATIONS && !machine.has_failed; done++) {
		const Dwarf_Op *op = &ops[next++];
		if (op->atom == DW_OP_drop)
			pop(&machine);
		else if (op->atom == DW_OP_swap || op->atom == DW_OP_rot)
			rotate(&machine, op->atom == DW_OP_swap ? 2 : 3);
		else if (op->atom == DW_OP_skip || op->atom == DW_OP_bra)
			next = op->atom == DW_OP_skip || pop(&machine)
				       ? branch_target(ops, count, op)
				       : next;
		else if (op->atom != DW_OP_nop && op->atom != DW_OP_stack_value)
			push(&machine, compute(&machine, op));
	}
	*ret = pop(&machine);
	return next == count && !machine.has_failed;
}
