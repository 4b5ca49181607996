/* Allocating blocks in this process's slots, without taking a lock. */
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

/** A thread-local variable that never calls malloc at first use, as the default TLS model may. */
#define GT_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/** NULL until the library has started, and for good if starting failed. */
extern struct gt_slots *gt_slots_self;

/** The calling thread's slot, or NULL until the thread has reported something. */
extern GT_THREAD_LOCAL struct gt_slot_thread *gt_slot_thread_self;

/**
 * Allocate an uninitialised, unpublished block of @p used bytes. If the slots are full, count the
 * loss and return NULL. The library must have been started.
 */
void *gt_slot_allocate(size_t used);
void gt_slot_publish(struct gt_slot *block, enum gt_slot_kind kind);
void gt_slot_free(struct gt_slot *block);
void gt_slot_zero(void *start, size_t size);

/** Writes the JSON members that describe @p subject. It is called twice, first to measure. */
typedef void (*gt_slot_describer)(struct gt_outbuf *out, const void *subject);

/**
 * Allocate a block for a struct of @p size bytes whose first field after the header is a struct
 * gt_slot_text. @p describe writes that text, and the other fields are zero.
 */
void *gt_slot_allocate_with_text(size_t size, gt_slot_describer describe, const void *subject);

static inline void *gt_slot_at(uint32_t offset)
{
	return offset ? (char *)GET(gt_slots_self) + offset : NULL;
}

static inline uint32_t gt_slot_offset_of(const void *field)
{
	return field ? (uint32_t)((uintptr_t)field - (uintptr_t)GET(gt_slots_self)) : 0;
}

/** False for NULL, and for what a child of fork() has inherited, which reads as zeros. */
static inline bool gt_slot_is(const void *block, enum gt_slot_kind kind)
{
	return block && GET(((const struct gt_slot *)block)->kind) == kind;
}

static inline uint64_t gt_clock_ns(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/** Copy a caller's struct of @p given bytes, which may come from an older or newer header. */
static inline void gt_copy_versioned(void *to, size_t size, const void *from, uint64_t given)
{
	memset(to, 0, size);
	memcpy(to, from, given < size ? (size_t)given : size);
}

/** Continue the FNV-1a hash @p hash with one more value. */
static inline uint32_t gt_fnv_add(uint32_t hash, uint32_t value)
{
	return (hash ^ value) * 16777619;
}

static inline uint32_t gt_fnv_add_text(uint32_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = gt_fnv_add(hash, (unsigned char)*text);
	return gt_fnv_add(hash, 1);
}

#endif
