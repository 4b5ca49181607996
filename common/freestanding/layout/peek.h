/*
 * Reading untrusted memory through a callback. This folder needs only libc and never allocates,
 * so it can serve code that runs inside a target as well as the tools outside.
 */
#ifndef GT_PEEK_H
#define GT_PEEK_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** The size of a pointer in the target. */
#define GT_WORD UINT64_C(8)

struct gt_peek {
	/** Copy all of @p size bytes or return false. Never faults. */
	bool (*read)(void *context, uint64_t address, void *out, size_t size);
	void *context;
};

static inline bool gt_peek_bytes(const struct gt_peek *peek, uint64_t address, void *out,
				 size_t size)
{
	return peek->read(peek->context, address, out, size);
}

/** A little-endian number of up to eight bytes; 0 if it cannot be read. */
static inline uint64_t gt_peek_number(const struct gt_peek *peek, uint64_t address, size_t size)
{
	uint64_t value = 0;
	return gt_peek_bytes(peek, address, &value, size) ? value : 0;
}

static inline uint64_t gt_peek_word(const struct gt_peek *peek, uint64_t address)
{
	return gt_peek_number(peek, address, GT_WORD);
}

static inline int32_t gt_peek_int(const struct gt_peek *peek, uint64_t address)
{
	return (int32_t)gt_peek_number(peek, address, sizeof(int32_t));
}

#endif
