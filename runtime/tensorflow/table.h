/* What the probe knows about TensorFlow's objects, by their address. No call takes a lock. */
#ifndef GT_PROBE_TABLE_H
#define GT_PROBE_TABLE_H
#include <stdbool.h>
#include <stdint.h>

/** Fits into the low bits of an object's address. */
enum gt_object_kind {
	GT_OBJECT_EXECUTOR = 1,
	GT_OBJECT_KERNEL,
	GT_OBJECT_CONTEXT,
	GT_OBJECT_REQUEST,
};

/** The object must not be in the table. If there is no room, that is reported as a gap. */
bool gt_table_add(enum gt_object_kind kind, uint64_t object, uint64_t value);

/** These return 0 if the object is not there. */
uint64_t gt_table_find(enum gt_object_kind kind, uint64_t object);
uint64_t gt_table_remove(enum gt_object_kind kind, uint64_t object);

/** In a child of fork(). */
void gt_table_forget(void);

/** Spreads the bits of an address over the top of a word. */
static inline uint64_t gt_scatter(uint64_t address)
{
	return address * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
