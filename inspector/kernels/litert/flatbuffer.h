/*
 * Reading a flatbuffer in place. Every access is checked against the file's bounds. After a fault
 * all tables and vectors are empty, so a caller need only look for it at the end.
 */
#ifndef GT_KERNELS_FLATBUFFER_H
#define GT_KERNELS_FLATBUFFER_H
#include "inspector/kernels/bytes.h"

struct gt_flatbuffer {
	struct gt_bytes bytes;
	unsigned tables; /**< How many were opened. A small file can share one many times. */
	GError *fault;	 /**< The first one. The caller frees it. */
};

/** All zero for a table that is absent. */
struct gt_flat_table {
	uint64_t at, vtable, vtable_size;
};

struct gt_flat_vector {
	uint64_t at;
	uint32_t length;
};

/** Record a fault unless there is one already. */
void gt_flat_fail(struct gt_flatbuffer *file, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Whether the file holds @p size bytes at @p at. It is a fault if not. */
bool gt_flat_holds(struct gt_flatbuffer *file, uint64_t at, uint64_t size);

struct gt_flat_table gt_flat_root(struct gt_flatbuffer *file);

/** These read a field of @p table. @p size is that of the number, or of one element. */
uint64_t gt_flat_number(struct gt_flatbuffer *file, struct gt_flat_table table, unsigned field,
			unsigned size, uint64_t if_absent);
struct gt_flat_table gt_flat_child(struct gt_flatbuffer *file, struct gt_flat_table table,
				   unsigned field);
struct gt_flat_vector gt_flat_vector(struct gt_flatbuffer *file, struct gt_flat_table table,
				     unsigned field, unsigned size);

/** A string, or a vector of bytes, cut at GT_MAX_NAME_BYTES. The caller frees it. */
char *gt_flat_text(struct gt_flatbuffer *file, struct gt_flat_table table, unsigned field);

/** These read an element of @p vector. An @p index past its end is a fault. */
struct gt_flat_table gt_flat_table_at(struct gt_flatbuffer *file, struct gt_flat_vector vector,
				      uint32_t index);
int32_t gt_flat_int_at(struct gt_flatbuffer *file, struct gt_flat_vector vector, uint32_t index);

#endif
