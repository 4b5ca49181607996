/* A frame of a copied stack, and our own ways of stepping from it to its caller. */
#ifndef GT_CURSOR_H
#define GT_CURSOR_H
#include "common/process/sample.h"

struct gt_cursor {
	struct gt_target *target;
	const struct gt_sample *sample;
	struct gt_registers registers;
	bool exact_pc; /**< The frame was interrupted, and did not make a call. */
};

enum gt_cursor_result {
	GT_CURSOR_MOVED,
	GT_CURSOR_OUTERMOST,
	GT_CURSOR_FAILED,
	GT_CURSOR_NO_RULES,
};

/** Read from the copied stack, or else the target: a signal handler may have its own stack. */
static inline bool gt_cursor_load(const struct gt_cursor *cursor, uint64_t address, uint64_t *ret)
{
	*ret = 0;
	return gt_sample_word(cursor->sample, address, ret) ||
	       gt_sample_red_zone_word(cursor->sample, address, ret) ||
	       gt_target_read(cursor->target, address, ret, cursor->target->processor->word);
}

/** The value of a DWARF expression in the cursor's frame. False if it cannot be computed. */
bool gt_cursor_evaluate(const struct gt_cursor *cursor, uint64_t cfa, const Dwarf_Op *ops,
			size_t count, uint64_t *ret);

enum gt_cursor_result gt_cursor_step_dwarf(struct gt_cursor *cursor, Dwarf_Frame *rules,
					   uint64_t pc);

/** Step by .ARM.exidx. libunwind reads that table only on 32-bit ARM, in a step that may guess. */
enum gt_cursor_result gt_cursor_step_exidx(struct gt_cursor *cursor, uint64_t pc);
bool gt_exidx_covers(struct gt_target *target, uint64_t pc);

#endif
