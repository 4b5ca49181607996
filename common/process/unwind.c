#include "common/process/unwind.h"

#include <stdlib.h>

#include "common/freestanding/limits.h"
#include "common/process/cursor.h"
#include "common/process/names.h"
#include "common/process/native_unwind.h"

enum {
	ENTRY_CODE_BYTES = 48,
	MOST_CALLERS_TRIED = 64,
	LARGEST_SEARCHED_FRAME = 16 << 10,
	LARGEST_NAMELESS_FUNCTION = 2 << 10,
};

struct gt_unwinder {
	struct gt_target *target;
	struct gt_native_unwinder *native; /**< NULL for a target of another processor. */
	GHashTable *rules; /**< libdw's, by PC, since threads share most of their frames. */
};

struct gt_unwinder *gt_unwinder_new(struct gt_target *target)
{
	struct gt_unwinder *unwinder = g_new(struct gt_unwinder, 1);
	unwinder->target = target;
	unwinder->native = gt_native_unwinder_new(target->processor);
	unwinder->rules = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free);
	return unwinder;
}

void gt_unwinder_free(struct gt_unwinder *unwinder)
{
	if (!unwinder)
		return;
	gt_native_unwinder_free(unwinder->native);
	g_hash_table_unref(unwinder->rules);
	g_free(unwinder);
}

static Dwarf_Frame *rules_at(struct gt_unwinder *unwinder, uint64_t pc)
{
	void *known;
	if (g_hash_table_lookup_extended(unwinder->rules, &pc, NULL, &known))
		return known;
	Dwarf_Frame *rules = NULL;
	struct gt_image *image = gt_target_image(unwinder->target, pc);
	if (gt_image_elf(unwinder->target, image))
		rules = gt_elf_unwind_rules(image->elf, pc - image->bias);
	// Plain C for 32-bit ARM has rules only in its debug information.
	if (!rules && gt_image_dwarf(unwinder->target, image))
		dwarf_cfi_addrframe(dwarf_getcfi(image->dwarf), pc - image->bias, &rules);
	g_hash_table_insert(unwinder->rules, g_memdup2(&pc, sizeof pc), rules);
	return rules;
}

static bool has_rules(struct gt_unwinder *unwinder, uint64_t pc)
{
	return gt_exidx_covers(unwinder->target, pc) || rules_at(unwinder, pc);
}

/* Some toolchains give _start no unwind rules. */
static bool is_entry_point(struct gt_target *target, uint64_t pc)
{
	const struct gt_image *image = gt_target_image(target, pc);
	GElf_Ehdr header;
	return image && image->elf && gelf_getehdr(image->elf->elf, &header) && header.e_entry &&
	       pc - image->bias - (header.e_entry & target->processor->code_mask) <
		       ENTRY_CODE_BYTES;
}

static bool is_outermost(struct gt_target *target, uint64_t pc)
{
	return is_entry_point(target, pc) ||
	       (target->processor->ends_thread && target->processor->ends_thread(target, pc + 1));
}

static enum gt_cursor_result step(struct gt_unwinder *unwinder, struct gt_cursor *cursor,
				  uint64_t pc)
{
	struct gt_target *target = unwinder->target;
	enum gt_cursor_result result = gt_cursor_step_exidx(cursor, pc);
	if (result != GT_CURSOR_NO_RULES)
		return result;
	if (unwinder->native)
		result = gt_native_unwinder_step(unwinder->native, cursor, pc);
	if (result == GT_CURSOR_MOVED || result == GT_CURSOR_OUTERMOST)
		return result;
	// What is left are foreign processors, files without an index of their rules, and frames
	// that need a register which /proc does not give.
	Dwarf_Frame *rules = rules_at(unwinder, pc);
	if (rules)
		return gt_cursor_step_dwarf(cursor, rules, pc);
	return is_outermost(target, pc) ? GT_CURSOR_OUTERMOST : GT_CURSOR_NO_RULES;
}

static void resume_at(struct gt_cursor *cursor, uint64_t return_address, uint64_t sp)
{
	cursor->registers.known = 0;
	cursor->exact_pc = false;
	gt_register_set(&cursor->registers, cursor->target->processor->pc, return_address);
	gt_register_set(&cursor->registers, cursor->target->processor->sp, sp);
}

/* Whether @p word returns from a call to the function around @p pc, whose size is 0 if unknown. */
static bool returns_from(struct gt_target *target, uint64_t word, uint64_t pc,
			 const struct gt_extent *function)
{
	const struct gt_processor *processor = target->processor;
	uint64_t callee = processor->callee(target, word);
	struct gt_extent other;
	if (function->size)
		return callee == function->start;
	if (callee)
		return pc - callee < LARGEST_NAMELESS_FUNCTION &&
		       !gt_names_extent(target, callee, &other);
	return processor->is_return_address(target, word) &&
	       processor->ends_thread(target, word & processor->code_mask);
}

/*
 * Without unwind rules, which is the default for C on 32-bit ARM and so for much of glibc, a
 * function still shows its caller: in the link register until it makes a call, and in a saved
 * return address that follows a call to this very function.
 */
static bool infer_caller(struct gt_cursor *cursor, const struct gt_sample_frame *frame)
{
	struct gt_target *target = cursor->target;
	const struct gt_processor *processor = target->processor;
	struct gt_extent function;
	if (!processor->callee)
		return false;
	if (!gt_names_extent(target, frame->pc, &function))
		function = (struct gt_extent){ 0 };
	uint64_t link = cursor->registers.value[processor->link], word;
	bool is_in_link = gt_register_is_known(&cursor->registers, (uint64_t)processor->link) &&
			  (function.size ? link - 2 - function.start >= function.size &&
						   processor->is_return_address(target, link)
					 : returns_from(target, link, frame->pc, &function));
	for (uint64_t slot = frame->sp; slot < frame->sp + LARGEST_SEARCHED_FRAME &&
					gt_sample_word(cursor->sample, slot, &word);
	     slot += processor->word)
		if (is_in_link ? word == link : returns_from(target, word, frame->pc, &function)) {
			resume_at(cursor, word, slot + processor->word);
			return true;
		}
	if (is_in_link)
		resume_at(cursor, link, frame->sp);
	return is_in_link;
}

static bool walk(struct gt_unwinder *unwinder, struct gt_cursor *cursor, GArray *frames)
{
	const struct gt_processor *processor = unwinder->target->processor;
	const uint64_t *value = cursor->registers.value;
	for (bool inferred = false; frames->len < GT_MAX_FRAMES;) {
		bool may_be_leaf = cursor->exact_pc && processor->link != processor->pc;
		struct gt_sample_frame frame = {
			.pc = (value[processor->pc] & processor->code_mask) - !cursor->exact_pc,
			.sp = value[processor->sp],
			.inferred = inferred,
		};
		if (!gt_target_is_code(unwinder->target, frame.pc))
			return false;
		g_array_append_val(frames, frame);

		enum gt_cursor_result result = step(unwinder, cursor, frame.pc);
		inferred = result == GT_CURSOR_NO_RULES && infer_caller(cursor, &frame);
		if (result != GT_CURSOR_MOVED && !inferred)
			return result == GT_CURSOR_OUTERMOST;
		if (!cursor->exact_pc && value[processor->sp] + may_be_leaf <= frame.sp)
			return false;
	}
	return false;
}

/*
 * Code that XLA or oneDNN generated has no unwind rules, and a realigned frame of a blocked thread
 * has rules that need more registers than /proc gives. The caller is taken to be the first return
 * address above it from which the rules lead all the way to the thread's start.
 */
static bool search_for_caller(struct gt_unwinder *unwinder, struct gt_sample *sample,
			      bool despite_rules)
{
	const struct gt_processor *processor = unwinder->target->processor;
	unsigned known = sample->frames->len, attempts = 0;
	if (!known || known == GT_MAX_FRAMES ||
	    (!despite_rules && has_rules(unwinder, gt_sample_frame(sample, (int)known - 1)->pc)))
		return false;
	uint64_t word;
	for (uint64_t slot = gt_sample_frame(sample, (int)known - 1)->sp;
	     attempts < MOST_CALLERS_TRIED && gt_sample_word(sample, slot, &word);
	     slot += processor->word) {
		uint64_t pc = (word & processor->code_mask) - 1;
		if (!processor->is_return_address(unwinder->target, word) ||
		    !(has_rules(unwinder, pc) || is_outermost(unwinder->target, pc)))
			continue;
		struct gt_cursor cursor = { .target = unwinder->target, .sample = sample };
		resume_at(&cursor, word, slot + processor->word);
		// A stale return address with a zero above it also looks like a thread's start.
		if (walk(unwinder, &cursor, sample->frames) &&
		    (sample->frames->len > known + 1 || is_outermost(unwinder->target, pc))) {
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
	struct gt_cursor cursor = { unwinder->target, sample, sample->registers, true };
	g_array_set_size(sample->frames, 0);
	const struct gt_processor *processor = unwinder->target->processor;
	bool lacks_registers = !gt_register_is_known(&sample->registers, (uint64_t)processor->fp);
	// On ARM the innermost return address is often in a register only, so a search would skip
	// it.
	bool may_search = lacks_registers && processor->link == processor->pc;
	sample->complete = walk(unwinder, &cursor, sample->frames) ||
			   search_for_caller(unwinder, sample, may_search);
	if (sample->complete)
		return GT_UNWIND_COMPLETE;
	return lacks_registers && !may_search && sample->frames->len < GT_MAX_FRAMES
		       ? GT_UNWIND_NEEDS_REGISTERS
		       : GT_UNWIND_CUT;
}
