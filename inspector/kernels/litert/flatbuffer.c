#include "inspector/kernels/litert/flatbuffer.h"

#include <inttypes.h>

#include "inspector/kernels/limits.h"

enum {
	OFFSET_BYTES = 4,
	SLOT_BYTES = 2,
	VTABLE_HEADER_BYTES = 4,
};

void gt_flat_fail(struct gt_flatbuffer *file, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	if (!file->fault)
		file->fault = g_error_new_valist(GT_ERROR, GT_ERROR_FORMAT, format, arguments);
	va_end(arguments);
}

bool gt_flat_holds(struct gt_flatbuffer *file, uint64_t at, uint64_t size)
{
	uint64_t end = (uint64_t)(file->bytes.end - file->bytes.at);
	if (at > end || size > end - at)
		gt_flat_fail(file,
			     "it is truncated or damaged: it ends at byte %" PRIu64
			     ", and points to data up to byte %" PRIu64,
			     end, at + size);
	return !file->fault;
}

static uint64_t little_endian(struct gt_flatbuffer *file, uint64_t at, unsigned size)
{
	uint64_t value = 0;
	if (gt_flat_holds(file, at, size))
		while (size-- > 0)
			value = value << 8 | file->bytes.at[at + size];
	return value;
}

static uint64_t follow(struct gt_flatbuffer *file, uint64_t at)
{
	uint64_t offset = little_endian(file, at, OFFSET_BYTES);
	if (offset < OFFSET_BYTES || offset % OFFSET_BYTES)
		gt_flat_fail(file,
			     "at byte %" PRIu64 ": an offset is not valid, so the file is damaged",
			     at);
	return at + offset;
}

static struct gt_flat_table open_table(struct gt_flatbuffer *file, uint64_t pointer)
{
	struct gt_flat_table table = { follow(file, pointer) };
	table.vtable = table.at - (uint64_t)(int32_t)little_endian(file, table.at, OFFSET_BYTES);
	table.vtable_size =
		table.vtable > INT64_MAX ? 0 : little_endian(file, table.vtable, SLOT_BYTES);
	if (table.vtable_size < VTABLE_HEADER_BYTES || table.vtable_size % SLOT_BYTES)
		gt_flat_fail(file,
			     "at byte %" PRIu64 ": no valid table begins, so the file is damaged",
			     table.at);
	if (++file->tables > GT_MAX_MESSAGES)
		gt_flat_fail(file, "it has more than 16 million tables");
	gt_flat_holds(file, table.vtable, table.vtable_size);
	gt_flat_holds(file, table.at, little_endian(file, table.vtable + SLOT_BYTES, SLOT_BYTES));
	return file->fault ? (struct gt_flat_table){ 0 } : table;
}

struct gt_flat_table gt_flat_root(struct gt_flatbuffer *file)
{
	return open_table(file, 0);
}

/* The position of a field, or 0 if it is absent. */
static uint64_t locate(struct gt_flatbuffer *file, struct gt_flat_table table, unsigned field)
{
	uint64_t slot = VTABLE_HEADER_BYTES + (uint64_t)field * SLOT_BYTES;
	uint64_t offset =
		slot < table.vtable_size ? little_endian(file, table.vtable + slot, SLOT_BYTES) : 0;
	return offset ? table.at + offset : 0;
}

uint64_t gt_flat_number(struct gt_flatbuffer *file, struct gt_flat_table table, unsigned field,
			unsigned size, uint64_t if_absent)
{
	uint64_t at = locate(file, table, field);
	return at ? little_endian(file, at, size) : if_absent;
}

struct gt_flat_table gt_flat_child(struct gt_flatbuffer *file, struct gt_flat_table table,
				   unsigned field)
{
	uint64_t at = locate(file, table, field);
	return at ? open_table(file, at) : (struct gt_flat_table){ 0 };
}

struct gt_flat_vector gt_flat_vector(struct gt_flatbuffer *file, struct gt_flat_table table,
				     unsigned field, unsigned size)
{
	uint64_t at = locate(file, table, field), start = at ? follow(file, at) : 0;
	uint64_t length = at ? little_endian(file, start, OFFSET_BYTES) : 0;
	if (!length || !gt_flat_holds(file, start + OFFSET_BYTES, length * size))
		return (struct gt_flat_vector){ 0 };
	return (struct gt_flat_vector){ start + OFFSET_BYTES, (uint32_t)length };
}

char *gt_flat_text(struct gt_flatbuffer *file, struct gt_flat_table table, unsigned field)
{
	struct gt_flat_vector text = gt_flat_vector(file, table, field, 1);
	return g_strndup((const char *)file->bytes.at + text.at,
			 MIN(text.length, GT_MAX_NAME_BYTES));
}

static uint64_t element(struct gt_flatbuffer *file, struct gt_flat_vector vector, uint32_t index)
{
	if (index >= vector.length)
		gt_flat_fail(file, "it refers to entry %u of a list of %u, so it is damaged", index,
			     vector.length);
	return vector.at + (uint64_t)index * OFFSET_BYTES;
}

struct gt_flat_table gt_flat_table_at(struct gt_flatbuffer *file, struct gt_flat_vector vector,
				      uint32_t index)
{
	return open_table(file, element(file, vector, index));
}

int32_t gt_flat_int_at(struct gt_flatbuffer *file, struct gt_flat_vector vector, uint32_t index)
{
	return (int32_t)little_endian(file, element(file, vector, index), OFFSET_BYTES);
}
