#ifndef GT_NAMES_H
#define GT_NAMES_H
#include "common/target/sample.h"

/** Name the function of every frame in @p samples. The names live in @p storage. */
void gt_names_resolve(struct gt_target *target, GPtrArray *samples, GStringChunk *storage);

/** The short name of the global at @p address, or NULL. The caller frees it. */
char *gt_names_global(struct gt_target *target, uint64_t address);

#endif
