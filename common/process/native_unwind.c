/*
 * libunwind reads everything through the accessors here: registers from the cursor, unwind tables
 * from our copy of the library's file, and the rest from the copied stack. Its register numbers
 * are DWARF's on x86-64 and ARM.
 *
 * We ask it for the rules at a PC and have it apply them. unw_step() would do both, but where that
 * fails it guesses from the frame pointer or the link register, and does not say so.
 */
#include "common/process/native_unwind.h"

#include <libunwind.h>
#include <string.h>

#include "common/process/contain.h"

/* libunwind exports this for accessors like ours, but its headers do not declare it. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
			unw_proc_info_t *ret, int needs_rules, void *context);

/* Damaged tables may loop, so the accessor fails after this many reads. */
enum {
	MOST_READS_TO_PARSE = 1 << 16,
	MOST_READS_TO_APPLY = 1 << 11,
};

struct rules {
	uint64_t pc;
	struct gt_image *image;
	struct gt_elf_frame_index index;
	void *state; /**< libunwind's own form of the rules, or NULL if it found none. */
	bool is_signal_frame;
};

struct gt_native_unwinder {
	unw_addr_space_t space;
	GHashTable *rules; /**< By PC, since threads share most of their frames. */
};

struct step {
	unw_addr_space_t space;
	const struct gt_cursor *cursor;
	struct rules *rules;
	int reads_left;
	enum gt_cursor_result result;
	struct gt_registers caller;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *ret,
			  int needs_rules, void *context)
{
	const struct rules *rules = ((struct step *)context)->rules;
	const struct gt_elf_frame_index *index = &rules->index;
	unw_dyn_info_t table = {
		.start_ip = (unw_word_t)rules->image->start,
		.end_ip = (unw_word_t)rules->image->end,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = (unw_word_t)(rules->image->bias + index->address),
			   .table_data = (unw_word_t)(rules->image->bias + index->entries_address),
			   .table_len = index->count * sizeof(int32_t[2]) / sizeof(unw_word_t) },
	};
	return search_unwind_table(space, pc, &table, ret, needs_rules, context);
}

/* libunwind itself frees what search_unwind_table() allocated. */
static void put_unwind_info(G_GNUC_UNUSED unw_addr_space_t space,
			    G_GNUC_UNUSED unw_proc_info_t *info, G_GNUC_UNUSED void *context)
{
}

/* No framework registers its generated code with libunwind. */
static int get_dyn_info_list_addr(G_GNUC_UNUSED unw_addr_space_t space, unw_word_t *ret,
				  G_GNUC_UNUSED void *context)
{
	*ret = 0;
	return -UNW_ENOINFO;
}

static int access_mem(G_GNUC_UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *ret,
		      int writes, void *context)
{
	struct step *step = context;
	const struct rules *rules = step->rules;
	if (writes || step->reads_left-- <= 0)
		return -UNW_EINVAL;
	*ret = 0;
	uint64_t offset = address - rules->image->bias - rules->index.segment_address, word;
	if (offset < rules->index.segment_size) {
		memcpy(ret, rules->index.segment + offset,
		       MIN(sizeof *ret, rules->index.segment_size - offset));
		return 0;
	}
	// Besides the tables, parsing reads only the address of an exception handler, which we do
	// not need.
	if (!rules->state)
		return 0;
	if (!gt_cursor_load(step->cursor, address, &word))
		return -UNW_EINVAL;
	*ret = (unw_word_t)word;
	return 0;
}

static int access_reg(G_GNUC_UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *ret,
		      int writes, void *context)
{
	const struct step *step = context;
	const struct gt_registers *registers = &step->cursor->registers;
	if (writes || !gt_register_is_known(registers, (uint64_t)number))
		return -UNW_EBADREG;
	// A new cursor takes its PC for exact, so it gets the one inside the call instruction.
	*ret = (unw_word_t)(number == GT_NATIVE->pc ? step->rules->pc : registers->value[number]);
	return 0;
}

static int access_fpreg(G_GNUC_UNUSED unw_addr_space_t space, G_GNUC_UNUSED unw_regnum_t number,
			unw_fpreg_t *ret, G_GNUC_UNUSED int writes, G_GNUC_UNUSED void *context)
{
	*ret = 0;
	return -UNW_EBADREG;
}

static void rules_free(void *data)
{
	struct rules *rules = data;
	g_free(rules->state);
	g_free(rules);
}

struct gt_native_unwinder *gt_native_unwinder_new(const struct gt_processor *processor)
{
	unw_accessors_t accessors = { .find_proc_info = find_proc_info,
				      .put_unwind_info = put_unwind_info,
				      .get_dyn_info_list_addr = get_dyn_info_list_addr,
				      .access_mem = access_mem,
				      .access_reg = access_reg,
				      .access_fpreg = access_fpreg };
	unw_addr_space_t space =
		processor == GT_NATIVE ? unw_create_addr_space(&accessors, 0) : NULL;
	if (!space)
		return NULL;
	struct gt_native_unwinder *unwinder = g_new(struct gt_native_unwinder, 1);
	unwinder->space = space;
	unwinder->rules = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, rules_free);
	return unwinder;
}

void gt_native_unwinder_free(struct gt_native_unwinder *unwinder)
{
	if (!unwinder)
		return;
	unw_destroy_addr_space(unwinder->space);
	g_hash_table_unref(unwinder->rules);
	g_free(unwinder);
}

/* Called for each range of a function's code, in order. A negative result ends the search. */
static int keep_if_at_pc(void *data, void *state, size_t size, unw_word_t start, unw_word_t end)
{
	struct rules *rules = data;
	if (rules->pc < start || rules->pc >= end)
		return 0;
	rules->state = g_memdup2(state, size);
	return -UNW_ESTOPUNWIND;
}

static void parse_rules(void *data)
{
	struct step *step = data;
	unw_cursor_t cursor;
	step->reads_left = MOST_READS_TO_PARSE;
	if (unw_init_remote(&cursor, step->space, step) != 0)
		return;
	unw_reg_states_iterate(&cursor, keep_if_at_pc, step->rules);
	step->rules->is_signal_frame = step->rules->state && unw_is_signal_frame(&cursor) > 0;
}

static void apply_rules(void *data)
{
	struct step *step = data;
	const struct gt_processor *processor = GT_NATIVE;
	unw_cursor_t cursor;
	unw_word_t value;
	step->reads_left = MOST_READS_TO_APPLY;
	if (unw_init_remote(&cursor, step->space, step) != 0)
		return;
	int moved = unw_apply_reg_state(&cursor, step->rules->state);
	if (moved <= 0) {
		step->result = moved == 0 ? GT_CURSOR_OUTERMOST : GT_CURSOR_FAILED;
		return;
	}
	// A call may change the other registers, but a signal frame saves them all.
	for (int number = 0; number < processor->pc; number++)
		if ((step->rules->is_signal_frame || number == processor->sp ||
		     gt_register_is_callee_saved(processor, number)) &&
		    unw_get_reg(&cursor, number, &value) == 0)
			gt_register_set(&step->caller, number, value);
	if (unw_get_reg(&cursor, UNW_REG_IP, &value) == 0) {
		gt_register_set(&step->caller, processor->pc, value);
		step->result = GT_CURSOR_MOVED;
	}
}

enum gt_cursor_result gt_native_unwinder_step(struct gt_native_unwinder *unwinder,
					      struct gt_cursor *cursor, uint64_t pc)
{
	struct step step = { unwinder->space, cursor, g_hash_table_lookup(unwinder->rules, &pc),
			     .result = GT_CURSOR_FAILED };
	// libunwind trusts its tables: a damaged rule can make it read out of bounds or divide
	// badly.
	if (!step.rules) {
		struct gt_image *image = gt_target_image(cursor->target, pc);
		step.rules =
			g_memdup2(&(struct rules){ .pc = pc, .image = image }, sizeof *step.rules);
		g_hash_table_insert(unwinder->rules, &step.rules->pc, step.rules);
		if (gt_image_elf(cursor->target, image) &&
		    gt_elf_frame_index(image->elf, &step.rules->index))
			gt_contain_faults(parse_rules, &step);
	}
	if (!step.rules->state)
		return GT_CURSOR_NO_RULES;
	gt_contain_faults(apply_rules, &step);
	if (step.result == GT_CURSOR_MOVED) {
		cursor->registers = step.caller;
		cursor->exact_pc = step.rules->is_signal_frame;
	}
	return step.result;
}
