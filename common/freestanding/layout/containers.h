/* libstdc++ and Abseil containers, recognised by their invariants. */
#ifndef GT_CONTAINERS_H
#define GT_CONTAINERS_H
#include "common/freestanding/layout/peek.h"
#include "common/freestanding/limits.h"

struct gt_string {
	size_t footprint; /**< sizeof(std::string): 32, or 8 with the pre-C++11 ABI. */
	char text[GT_MAX_NAME_BYTES];
};

/** A std::string of either ABI. Fails on one that is too long or holds a NUL. */
bool gt_string_read(const struct gt_peek *peek, uint64_t address, struct gt_string *ret);

/** Read as much as fits of something that is known to be a std::string. */
bool gt_string_read_start(const struct gt_peek *peek, uint64_t address, struct gt_string *ret);

#define GT_DEQUE_SIZE (10 * GT_WORD)

struct gt_deque {
	uint64_t map, map_size;
	struct {
		uint64_t current, first, last, node;
	} start, finish;
};

bool gt_deque_read(const struct gt_peek *peek, uint64_t address, struct gt_deque *ret);

/** Bytes taken by all elements. Divide by the element's size to count them. */
uint64_t gt_deque_bytes(const struct gt_deque *deque);

/** The address of the byte at @p offset, counting from the first element. */
uint64_t gt_deque_address(const struct gt_peek *peek, const struct gt_deque *deque,
			  uint64_t offset);

/** The element count of an absl::InlinedVector; @p data receives where they are. */
uint64_t gt_inlined_vector_read(const struct gt_peek *peek, uint64_t address, uint64_t *data);

#endif
