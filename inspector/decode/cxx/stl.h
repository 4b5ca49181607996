/* libstdc++'s containers that hold many objects, recognised by their invariants. */
#ifndef GT_CXX_STL_H
#define GT_CXX_STL_H
#include "common/freestanding/layout/peek.h"

/** The storage of a std::vector. */
struct gt_vector {
	uint64_t first, bytes;
};

/** Fails unless a std::vector that holds something is at @p address. */
bool gt_vector_read(const struct gt_peek *peek, uint64_t address, struct gt_vector *ret);

#endif
