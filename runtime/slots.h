/* This process's slots: starting them, and handing out their blocks without a lock. */
#ifndef GT_RT_SLOTS_H
#define GT_RT_SLOTS_H
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "common/freestanding/slots/json.h"
#include "common/freestanding/slots/layout.h"
#include "graphtop/runtime.h"

#define GET(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define SET(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELAXED)
#define ADD(field, value) __atomic_add_fetch(&(field), (value), __ATOMIC_RELAXED)
#define SWAP(field, value) __atomic_exchange_n(&(field), (value), __ATOMIC_ACQ_REL)

/** With no allocation at first use, which the default model may make. */
#define GT_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/** NULL until started, and for good if that failed. */
extern struct gt_slots *gt_own_slots;

/** The calling thread's slot, or NULL until the thread has reported something. */
extern GT_THREAD_LOCAL struct gt_slot_thread *gt_own_thread;

/**
 * An unpublished block of @p used bytes with anything in it, or NULL, which is counted.
 * The library must have been started.
 */
void *gt_block_take(size_t used);
void gt_block_publish(struct gt_slot *block, enum gt_slot_kind kind);
void gt_block_give_back(struct gt_slot *block);
void gt_block_zero(void *start, size_t size);

/** Writes the JSON members that describe @p subject. It is called twice, first to measure. */
typedef void (*gt_describer)(struct gt_out *out, const void *subject);

/**
 * The same for a struct of @p size bytes that has a text right after its header, which is filled
 * in. Its other fields are zero.
 */
void *gt_block_describe(size_t size, gt_describer describe, const void *subject);

static inline void *gt_block_at(uint32_t offset)
{
	return offset ? (char *)GET(gt_own_slots) + offset : NULL;
}

static inline uint32_t gt_offset_of(const void *field)
{
	return field ? (uint32_t)((uintptr_t)field - (uintptr_t)GET(gt_own_slots)) : 0;
}

/** False for NULL, and for what a child of fork() has inherited, which reads as zeros. */
static inline bool gt_block_is(const void *block, enum gt_slot_kind kind)
{
	return block && GET(((const struct gt_slot *)block)->kind) == kind;
}

static inline uint64_t gt_clock_ns(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/** Copy a caller's struct of @p given bytes, which may be of an older or newer version. */
static inline void gt_copy_versioned(void *to, size_t size, const void *from, uint64_t given)
{
	memset(to, 0, size);
	memcpy(to, from, given < size ? (size_t)given : size);
}

/** FNV-1a, continued from @p hash. */
static inline uint32_t gt_hash_add(uint32_t hash, uint32_t value)
{
	return (hash ^ value) * 16777619;
}

static inline uint32_t gt_hash_text(uint32_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = gt_hash_add(hash, (unsigned char)*text);
	return gt_hash_add(hash, 1);
}

#endif
