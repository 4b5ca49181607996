/* libstdc++'s containers that hold many objects, recognised by their invariants. */
#ifndef GT_CXX_STL_H
#define GT_CXX_STL_H
#include "common/base/base.h"
#include "common/freestanding/layout/peek.h"

/** The storage of a std::vector. */
struct gt_vector {
	uint64_t first, bytes;
};

/** Fails unless a std::vector that holds something is at @p address. */
bool gt_vector_read(const struct gt_peek *peek, uint64_t address, struct gt_vector *ret);

/* These return the address (uint64_t) of each element, or NULL if no such container is there. */
GArray *gt_hash_table_read(const struct gt_peek *peek, uint64_t address);
GArray *gt_list_read(const struct gt_peek *peek, uint64_t address);

static inline uint64_t gt_address_at(const GArray *addresses, unsigned index)
{
	return g_array_index(addresses, uint64_t, index);
}

static inline void gt_address_add(GArray *addresses, uint64_t address)
{
	g_array_append_val(addresses, address);
}

#endif
