/* A DWARF expression of an unwind rule, as libdw hands it over. The input is the stack too. */
#include "common/process/arch.h"
#include "common/process/cursor.h"
#include "tests/fuzz/fuzz.h"

bool fuzz(struct input input)
{
	g_autofree void *copy = g_memdup2(input.bytes, input.size);
	g_autoptr(gt_target) target = gt_target_from_maps("", GT_NATIVE);
	const struct gt_sample sample = { .stack_start = INPUT_ADDRESS,
					  .stack = copy,
					  .stack_bytes = input.size,
					  .word_bytes = GT_NATIVE->word };
	const struct gt_cursor cursor = { target, &sample };
	return gt_cursor_evaluate(&cursor, INPUT_ADDRESS, copy, input.size / sizeof(Dwarf_Op),
				  &(uint64_t){ 0 });
}
