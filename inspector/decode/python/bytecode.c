/* The loops and exception handlers around an instruction. */
#include <string.h>

#include "inspector/decode/python/code.h"

enum {
	UNIT = 2, // An opcode and its argument.
	MOST_UNITS = 1 << 20,
	/* Between a loop's one statement and its ends lie only a no-op and the jump itself. */
	BARE_LOOP_SLACK = 2 * UNIT,
};

static uint8_t *read_instructions(const struct gt_python_heap *heap, uint64_t code, size_t *size)
{
	if (heap->layout->code_bytes)
		return gt_python_bytes(heap,
				       gt_python_word(heap->peek, code + heap->layout->code_bytes),
				       UINT64_MAX, size);
	*size = UNIT * gt_python_length(heap, code, MOST_UNITS);
	g_autofree uint8_t *bytes = g_malloc(*size + 1);
	return gt_peek_bytes(heap->peek, code + heap->layout->code_instructions, bytes, *size)
		       ? g_steal_pointer(&bytes)
		       : NULL;
}

static int64_t jump_target(const struct gt_python_layout *layout, const uint8_t *bytes, int64_t at)
{
	int64_t argument = bytes[at + 1];
	if (at >= UNIT && bytes[at - UNIT] == layout->extended_argument)
		argument |= bytes[at - 1] << 8;
	if (layout->minor <= 10)
		return argument * (layout->minor == 10 ? UNIT : 1);
	// From 3.13 a counter follows the jump.
	return at + UNIT * ((layout->minor >= 13 ? 2 : 1) - argument);
}

/* Another instruction's inline cache can look like a jump. The answer then errs towards true. */
bool gt_python_is_in_polling_loop(const struct gt_python_heap *heap, uint64_t code, int64_t offset)
{
	size_t size = 0;
	g_autofree uint8_t *bytes = read_instructions(heap, code, &size);
	if (!bytes || offset < 0)
		return true;
	int64_t line = gt_python_line(heap, code, offset);
	for (int64_t at = offset - offset % UNIT; at + UNIT <= (int64_t)size; at += UNIT) {
		if (!bytes[at] || !strchr((const char *)heap->layout->jumps, bytes[at]))
			continue;
		int64_t target = jump_target(heap->layout, bytes, at);
		if (target < 0 || target > offset)
			continue;
		return gt_python_line(heap, code, MIN(target + UNIT, offset)) != line ||
		       gt_python_line(heap, code, MAX(at - BARE_LOOP_SLACK, offset)) != line;
	}
	return false;
}

static uint64_t take_number(const uint8_t **at, const uint8_t *end)
{
	uint64_t value = 0;
	for (bool has_more = true; has_more && *at < end; ++*at) {
		value = value << 6 | (**at & 63);
		has_more = **at & 64;
	}
	return value;
}

/* An entry is a range's start and length, its handler, and twice its depth plus a flag. */
uint64_t gt_python_handler_depth(const struct gt_python_heap *heap, uint64_t code, int64_t offset)
{
	size_t size = 0;
	g_autofree uint8_t *table = gt_python_bytes(
		heap, gt_python_word(heap->peek, code + heap->layout->code_handlers), UINT64_MAX,
		&size);
	for (const uint8_t *at = table; table && at < table + size;) {
		uint64_t entry[4];
		for (size_t i = 0; i < G_N_ELEMENTS(entry); i++)
			entry[i] = take_number(&at, table + size);
		if ((uint64_t)offset / UNIT - entry[0] < entry[1])
			return entry[3] / 2;
	}
	return 0;
}
