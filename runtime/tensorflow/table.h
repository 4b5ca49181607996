/* What the probe knows about TensorFlow's objects, by their address. No call takes a lock. */
#ifndef GT_TFPROBE_TABLE_H
#define GT_TFPROBE_TABLE_H
#include <stdbool.h>
#include <stdint.h>

/** The kind of an object. It is stored in the low bits of the object's address to form the key. */
enum gt_tfprobe_key_kind {
	GT_TFPROBE_KEY_EXECUTOR = 1,
	GT_TFPROBE_KEY_KERNEL,
	GT_TFPROBE_KEY_CONTEXT,
	GT_TFPROBE_KEY_REQUEST,
};

/** The object must not be in the table. If there is no room, that is reported as a gap. */
bool gt_tfprobe_table_add(enum gt_tfprobe_key_kind kind, uint64_t object, uint64_t value);

/** These return 0 if the object is not there. */
uint64_t gt_tfprobe_table_find(enum gt_tfprobe_key_kind kind, uint64_t object);
uint64_t gt_tfprobe_table_remove(enum gt_tfprobe_key_kind kind, uint64_t object);

/** Empty the table. Call this in a child of fork(). */
void gt_tfprobe_table_after_fork(void);

/** Spreads the bits of an address over the top of a word. */
static inline uint64_t gt_tfprobe_hash_address(uint64_t address)
{
	return address * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
