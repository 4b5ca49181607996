#include "common/target/unwind.h"

#include <dwarf.h>
#include <stdlib.h>

#include "common/limits.h"

enum {
	EXPRESSION_DEPTH = 8,
	ENTRY_CODE_BYTES = 48,
	MOST_CALLERS_TRIED = 64,
	LARGEST_SEARCHED_FRAME = 16 << 10,
};

struct gt_unwinder {
	struct gt_target *target;
	GHashTable *rules; /**< By PC: threads share most of their frames. */
};

struct cursor {
	struct gt_unwinder *unwinder;
	const struct gt_sample *sample;
	struct gt_registers registers;
	uint64_t cfa;
};

struct gt_unwinder *gt_unwinder_new(struct gt_target *target)
{
	struct gt_unwinder *unwinder = g_new(struct gt_unwinder, 1);
	unwinder->target = target;
	unwinder->rules = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free);
	return unwinder;
}

void gt_unwinder_free(struct gt_unwinder *unwinder)
{
	if (!unwinder)
		return;
	g_hash_table_unref(unwinder->rules);
	g_free(unwinder);
}

static Dwarf_Frame *rules_at(struct gt_unwinder *unwinder, uint64_t pc)
{
	void *rules = NULL;
	if (g_hash_table_lookup_extended(unwinder->rules, &pc, NULL, &rules))
		return rules;
	struct gt_image *image = gt_target_image(unwinder->target, pc);
	if (gt_image_elf(unwinder->target, image))
		rules = gt_elf_unwind_rules(image->elf, pc - image->bias);
	g_hash_table_insert(unwinder->rules, g_memdup2(&pc, sizeof pc), rules);
	return rules;
}

/* A signal handler may run on another stack than the code that it interrupted. */
static bool load(const struct cursor *cursor, uint64_t address, uint64_t *ret)
{
	return gt_sample_word(cursor->sample, address, ret) ||
	       gt_target_read(cursor->unwinder->target, address, ret, sizeof *ret);
}

static bool operand_of(const struct cursor *cursor, const Dwarf_Op *op, uint64_t *ret)
{
	uint64_t number = op->number, offset = op->atom == DW_OP_bregx ? op->number2 : 0;
	if (op->atom == DW_OP_call_frame_cfa) {
		*ret = cursor->cfa;
		return true;
	}
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		*ret = op->atom - DW_OP_lit0;
		return true;
	}
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		number = op->atom - DW_OP_breg0;
		offset = op->number;
	} else if (op->atom != DW_OP_bregx && op->atom != DW_OP_regx) {
		return false;
	}
	if (!gt_register_known(&cursor->registers, number))
		return false;
	*ret = cursor->registers.value[number] + offset;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	default:
		return false;
	}
}

/* The operations that compilers, PLT entries and signal trampolines use. */
static bool evaluate(const struct cursor *cursor, const Dwarf_Op *ops, size_t count, uint64_t *ret)
{
	uint64_t stack[EXPRESSION_DEPTH];
	size_t depth = 0;
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (depth > 0 && op->atom == DW_OP_plus_uconst) {
			stack[depth - 1] += op->number;
		} else if (depth > 0 && op->atom == DW_OP_deref) {
			if (!load(cursor, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1])) {
			depth--;
		} else if (depth < EXPRESSION_DEPTH && operand_of(cursor, op, &stack[depth])) {
			depth++;
		} else if (op->atom != DW_OP_stack_value) {
			return false;
		}
	}
	if (depth > 0)
		*ret = stack[depth - 1];
	return depth > 0;
}

static uint64_t pushed_bytes(Dwarf_Frame *rules)
{
	uint64_t bytes = 0;
	for (int number = 0; number < GT_REG_COUNT; number++) {
		Dwarf_Op storage[3], *ops;
		size_t count;
		if (number != GT_REG_FP && gt_arch_is_callee_saved(number) &&
		    dwarf_frame_register(rules, number, storage, &ops, &count) == 0 && count > 0)
			bytes += GT_WORD;
	}
	return bytes;
}

/*
 * /proc does not give a blocked thread's frame pointer, which points just below the return
 * address. That lies where the function's prologue puts it, or higher if the frame has grown
 * since; there it is known by following a call to the very function that we are in.
 */
static uint64_t find_frame_pointer(const struct cursor *cursor, Dwarf_Frame *rules, uint64_t pc)
{
	struct gt_target *target = cursor->unwinder->target;
	struct gt_image *image = gt_target_image(target, pc);
	uint64_t function = gt_elf_function_start(image->elf, pc - image->bias), word;
	if (!function)
		return 0;
	function += image->bias;
	// Calls are made with the stack aligned to two words, as the frame pointer is.
	uint64_t size = pushed_bytes(rules) + gt_arch_locals_size(target, function);
	uint64_t expected = cursor->registers.value[GT_REG_SP] + size + size % (2 * GT_WORD);
	if (gt_sample_word(cursor->sample, expected + GT_WORD, &word) &&
	    gt_arch_is_return_address(target, word))
		return expected;
	for (uint64_t slot = expected; slot < expected + LARGEST_SEARCHED_FRAME &&
				       gt_sample_word(cursor->sample, slot + GT_WORD, &word);
	     slot += GT_WORD)
		if (gt_arch_calls(target, word, function))
			return slot;
	return 0;
}

static bool find_cfa(struct cursor *cursor, Dwarf_Frame *rules, uint64_t pc)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(rules, &ops, &count) != 0)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number == GT_REG_FP &&
	    ops->number2 == 2 * GT_WORD && !gt_register_known(&cursor->registers, GT_REG_FP)) {
		uint64_t frame_pointer = find_frame_pointer(cursor, rules, pc);
		if (frame_pointer)
			gt_register_set(&cursor->registers, GT_REG_FP, frame_pointer);
	}
	return evaluate(cursor, ops, count, &cursor->cfa);
}

/* Returns whether the frame has a rule for its return address; the outermost one has none. */
static bool restore_caller(struct cursor *cursor, Dwarf_Frame *rules)
{
	struct gt_registers caller = { 0 };
	bool has_caller = false;
	for (int number = 0; number < GT_REG_COUNT; number++) {
		Dwarf_Op storage[3], *ops;
		size_t count;
		uint64_t value;
		if (dwarf_frame_register(rules, number, storage, &ops, &count) != 0 || count == 0) {
			if (gt_arch_is_callee_saved(number) &&
			    gt_register_known(&cursor->registers, (uint64_t)number))
				gt_register_set(&caller, number, cursor->registers.value[number]);
			continue;
		}
		has_caller |= number == GT_REG_PC;
		uint8_t last = ops[count - 1].atom;
		if (evaluate(cursor, ops, count, &value) &&
		    (last == DW_OP_stack_value || last == DW_OP_regx ||
		     load(cursor, value, &value)))
			gt_register_set(&caller, number, value);
	}
	gt_register_set(&caller, GT_REG_SP, cursor->cfa);
	cursor->registers = caller;
	return has_caller;
}

/* Some toolchains give _start no unwind rules. */
static bool is_entry_point(struct gt_target *target, uint64_t pc)
{
	const struct gt_image *image = gt_target_image(target, pc);
	GElf_Ehdr header;
	return image && image->elf && gelf_getehdr(image->elf->elf, &header) && header.e_entry &&
	       pc - image->bias - header.e_entry < ENTRY_CODE_BYTES;
}

static bool walk(struct cursor *cursor, GArray *frames, bool exact_pc)
{
	while (frames->len < GT_MAX_FRAMES) {
		struct gt_sample_frame frame = { .pc = cursor->registers.value[GT_REG_PC] -
						       !exact_pc,
						 .sp = cursor->registers.value[GT_REG_SP] };
		if (!gt_target_is_code(cursor->unwinder->target, frame.pc))
			return false;
		g_array_append_val(frames, frame);

		Dwarf_Frame *rules = rules_at(cursor->unwinder, frame.pc);
		if (!rules)
			return is_entry_point(cursor->unwinder->target, frame.pc);
		if (dwarf_frame_info(rules, NULL, NULL, &exact_pc) < 0 ||
		    !find_cfa(cursor, rules, frame.pc))
			return false;
		if (!restore_caller(cursor, rules))
			return true;
		if (!exact_pc && cursor->cfa <= frame.sp)
			return false;
	}
	return false;
}

/*
 * Code that XLA or oneDNN generated has no unwind rules. Its caller is taken to be the first
 * return address above it from which the rules lead all the way to the thread's start.
 */
static bool skip_code_without_rules(struct gt_unwinder *unwinder, struct gt_sample *sample)
{
	unsigned known = sample->frames->len, attempts = 0;
	if (!known || rules_at(unwinder, gt_sample_frame(sample, (int)known - 1)->pc))
		return false;
	uint64_t word;
	for (uint64_t slot = gt_sample_frame(sample, (int)known - 1)->sp;
	     attempts < MOST_CALLERS_TRIED && gt_sample_word(sample, slot, &word);
	     slot += GT_WORD) {
		if (!gt_arch_is_return_address(unwinder->target, word) ||
		    !rules_at(unwinder, word - 1))
			continue;
		struct cursor cursor = { .unwinder = unwinder, .sample = sample };
		gt_register_set(&cursor.registers, GT_REG_PC, word);
		gt_register_set(&cursor.registers, GT_REG_SP, slot + GT_WORD);
		if (walk(&cursor, sample->frames, false)) {
			gt_sample_frame(sample, (int)known)->inferred = true;
			return true;
		}
		g_array_set_size(sample->frames, known);
		attempts++;
	}
	return false;
}

enum gt_unwind_end gt_unwind(struct gt_unwinder *unwinder, struct gt_sample *sample)
{
	struct cursor cursor = { unwinder, sample, sample->registers, 0 };
	g_array_set_size(sample->frames, 0);
	sample->complete =
		walk(&cursor, sample->frames, true) || skip_code_without_rules(unwinder, sample);
	if (sample->complete)
		return GT_UNWIND_COMPLETE;
	bool had_all_registers = gt_register_known(&sample->registers, GT_REG_FP);
	return had_all_registers || sample->frames->len == GT_MAX_FRAMES
		       ? GT_UNWIND_CUT
		       : GT_UNWIND_NEEDS_REGISTERS;
}
