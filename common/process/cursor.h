/* One step up a stack, by DWARF's rules or by ARM's own. For unwind.c. */
#ifndef GT_CURSOR_H
#define GT_CURSOR_H
#include "common/process/sample.h"

struct gt_cursor {
	struct gt_target *target;
	const struct gt_sample *sample;
	struct gt_registers registers;
	bool exact_pc; /**< The frame was interrupted, and did not make a call. */
};

enum gt_stride {
	GT_STRIDE_TAKEN,
	GT_STRIDE_OUTERMOST,
	GT_STRIDE_FAILED,
	GT_STRIDE_NO_RULES,
};

/* A signal handler may run on another stack than the code that it interrupted. */
static inline bool gt_cursor_load(const struct gt_cursor *cursor, uint64_t address, uint64_t *ret)
{
	*ret = 0;
	return gt_sample_word(cursor->sample, address, ret) ||
	       gt_target_read(cursor->target, address, ret, cursor->target->processor->word);
}

enum gt_stride gt_cursor_step_dwarf(struct gt_cursor *cursor, Dwarf_Frame *rules, uint64_t pc);

/** By .ARM.exidx, which libdw does not read and libunwind reads only on 32-bit ARM itself. */
enum gt_stride gt_cursor_step_exidx(struct gt_cursor *cursor, uint64_t pc);
bool gt_exidx_covers(struct gt_target *target, uint64_t pc);

#endif
