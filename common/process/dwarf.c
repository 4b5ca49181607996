/* One step by DWARF's rules as libdw reads them, for frames that libunwind cannot handle. */
#include <dwarf.h>

#include "common/process/cursor.h"

enum {
	LARGEST_SEARCHED_FRAME = 16 << 10,
};

static uint64_t pushed_bytes(const struct gt_processor *processor, Dwarf_Frame *rules)
{
	uint64_t bytes = 0;
	for (int number = 0; number <= processor->pc; number++) {
		Dwarf_Op storage[3], *ops;
		size_t count;
		if (number != processor->fp && gt_register_is_callee_saved(processor, number) &&
		    dwarf_frame_register(rules, number, storage, &ops, &count) == 0 && count > 0)
			bytes += GT_WORD;
	}
	return bytes;
}

/*
 * /proc does not give a blocked thread's frame pointer, which points just below the return
 * address. That address lies where the prologue puts it, or higher if the frame has grown since.
 * In that case we search for a return address that follows a call to this very function.
 */
static uint64_t find_frame_pointer(const struct gt_cursor *cursor, Dwarf_Frame *rules, uint64_t pc)
{
	struct gt_target *target = cursor->target;
	const struct gt_processor *processor = target->processor;
	struct gt_image *image = gt_target_image(target, pc);
	uint64_t function = gt_elf_function_start(image->elf, pc - image->bias), word;
	if (!function)
		return 0;
	function += image->bias;
	// Calls are made with the stack aligned to two words, as the frame pointer is.
	uint64_t size = pushed_bytes(processor, rules) + processor->locals_size(target, function);
	uint64_t expected = cursor->registers.value[processor->sp] + size + size % (2 * GT_WORD);
	if (gt_sample_word(cursor->sample, expected + GT_WORD, &word) &&
	    processor->is_return_address(target, word))
		return expected;
	for (uint64_t slot = expected; slot < expected + LARGEST_SEARCHED_FRAME &&
				       gt_sample_word(cursor->sample, slot + GT_WORD, &word);
	     slot += GT_WORD)
		if (processor->calls(target, word, function))
			return slot;
	return 0;
}

static bool find_cfa(struct gt_cursor *cursor, Dwarf_Frame *rules, uint64_t pc, uint64_t *ret)
{
	const struct gt_processor *processor = cursor->target->processor;
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(rules, &ops, &count) != 0)
		return false;
	if (processor->locals_size && count == 1 && ops->atom == DW_OP_bregx &&
	    ops->number == (uint64_t)processor->fp && ops->number2 == 2 * GT_WORD &&
	    !gt_register_is_known(&cursor->registers, ops->number)) {
		uint64_t frame_pointer = find_frame_pointer(cursor, rules, pc);
		if (frame_pointer)
			gt_register_set(&cursor->registers, processor->fp, frame_pointer);
	}
	return gt_cursor_evaluate(cursor, 0, ops, count, ret);
}

/* Returns whether the register is defined in the caller; the outermost frame's link is not. */
static bool restore(const struct gt_cursor *cursor, Dwarf_Frame *rules, uint64_t cfa, int number,
		    struct gt_registers *caller)
{
	const struct gt_processor *processor = cursor->target->processor;
	Dwarf_Op storage[3], *ops = storage;
	size_t count;
	uint64_t value;
	if (dwarf_frame_register(rules, number, storage, &ops, &count) != 0 || count == 0) {
		// A function that calls no other leaves its return address in ARM's link register.
		bool is_kept = gt_register_is_callee_saved(processor, number) ||
			       (!ops && number == processor->link && number != processor->pc);
		if (is_kept && gt_register_is_known(&cursor->registers, (uint64_t)number))
			gt_register_set(caller, number, cursor->registers.value[number]);
		return is_kept;
	}
	uint8_t last = ops[count - 1].atom;
	if (gt_cursor_evaluate(cursor, cfa, ops, count, &value) &&
	    (last == DW_OP_stack_value || last == DW_OP_regx ||
	     gt_cursor_load(cursor, value, &value)))
		gt_register_set(caller, number, value);
	return true;
}

enum gt_cursor_result gt_cursor_step_dwarf(struct gt_cursor *cursor, Dwarf_Frame *rules,
					   uint64_t pc)
{
	const struct gt_processor *processor = cursor->target->processor;
	struct gt_registers caller = { 0 };
	uint64_t cfa;
	int link = dwarf_frame_info(rules, NULL, NULL, &cursor->exact_pc);
	if (link < 0 || link > processor->pc || !find_cfa(cursor, rules, pc, &cfa))
		return GT_CURSOR_FAILED;
	for (int number = 0; number <= processor->pc; number++)
		if (!restore(cursor, rules, cfa, number, &caller) && number == link)
			return GT_CURSOR_OUTERMOST;
	if (!gt_register_is_known(&caller, (uint64_t)link))
		return GT_CURSOR_FAILED;
	caller.known &= ~(UINT64_C(1) << link);
	gt_register_set(&caller, processor->pc, caller.value[link]);
	gt_register_set(&caller, processor->sp, cfa);
	cursor->registers = caller;
	return GT_CURSOR_MOVED;
}
