/* Asking glibc's heap, by walking its chunks, whether an allocation is in use. */
#ifndef GT_ARENAS_H
#define GT_ARENAS_H
#include "common/process/target.h"

struct gt_arenas *gt_arenas_new(struct gt_target *target);
void gt_arenas_free(struct gt_arenas *arenas);

/**
 * Whether @p address is certainly not the start of a live allocation of @p least to @p most
 * bytes. False under another allocator. Chunks in glibc's per-thread caches count as live.
 * Each heap is walked once, so every call must give the same sizes.
 */
bool gt_arenas_is_freed(struct gt_arenas *arenas, uint64_t address, uint64_t least, uint64_t most);

typedef void (*gt_allocation_visitor)(void *data, uint64_t start, uint64_t size);

/** Visit the live allocations of @p least bytes or more in the heap that holds @p address. */
void gt_arenas_visit(struct gt_arenas *arenas, uint64_t address, uint64_t least,
		     gt_allocation_visitor visit, void *data);

#endif
