/* The three formats in which code objects have mapped instructions to lines. */
#include "inspector/decode/python/code.h"

/* Only the start of a table is read, since a damaged stack may have thousands of frames. */
enum {
	TABLE_PER_CODE_BYTE = 16,
	TABLE_SLACK = 4096, /**< For long jumps between lines. */
};

struct table {
	const uint8_t *at, *end;
};

/* Up to 3.9: pairs of a step in the code and the step in lines that is taken there. */
static int64_t search_lnotab(struct table table, int64_t line, int64_t offset)
{
	for (; table.end - table.at >= 2 && (offset -= table.at[0]) >= 0; table.at += 2)
		line += (int8_t)table.at[1];
	return line;
}

/* 3.10: pairs of a range's length and its step in lines. */
static int64_t search_linetable(struct table table, int64_t line, int64_t offset)
{
	for (; table.end - table.at >= 2; table.at += 2) {
		bool has_line = (int8_t)table.at[1] != INT8_MIN;
		line += has_line ? (int8_t)table.at[1] : 0;
		if ((offset -= table.at[0]) < 0)
			return has_line ? line : GT_ABSENT;
	}
	return GT_ABSENT;
}

static int64_t signed_varint(struct table table)
{
	uint64_t value = 0;
	for (unsigned shift = 0; table.at < table.end && shift < 36; shift += 6) {
		value |= (uint64_t)(*table.at & 63) << shift;
		if (!(*table.at++ & 64))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: entries whose first byte alone has its top bit set, with a form and a length. */
static int64_t search_locations(struct table table, int64_t line, int64_t offset)
{
	enum {
		ONE_LINE = 10,
		NO_COLUMNS = 13,
		LONG,
		NO_LOCATION
	};
	while (table.at < table.end) {
		uint8_t head = *table.at++;
		if (!(head & 128))
			continue;
		int form = head >> 3 & 15;
		if (form == NO_COLUMNS || form == LONG)
			line += signed_varint(table);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		if ((offset -= INT64_C(2) * ((head & 7) + 1)) < 0)
			return form == NO_LOCATION ? GT_ABSENT : line;
	}
	return GT_ABSENT;
}

int64_t gt_python_line(const struct gt_python_heap *heap, uint64_t code, int64_t offset)
{
	int64_t first = gt_peek_int(heap->peek, code + heap->layout->code_first_line);
	if (offset < 0) // the frame has not started
		return first;
	size_t size = 0;
	g_autofree uint8_t *copy =
		gt_python_bytes(heap, gt_python_word(heap->peek, code + heap->layout->code_lines),
				TABLE_PER_CODE_BYTE * (uint64_t)offset + TABLE_SLACK, &size);
	if (!copy)
		return GT_ABSENT;
	struct table table = { copy, copy + size };
	if (heap->layout->minor < 10)
		return search_lnotab(table, first, offset);
	return heap->layout->minor == 10 ? search_linetable(table, first, offset)
					 : search_locations(table, first, offset);
}
