#ifndef GT_SCAN_H
#define GT_SCAN_H
#include "common/target/target.h"

/** A visitor may look this many words before and after its block. Unreadable ones are zero. */
enum {
	GT_SCAN_MARGIN = 8
};

typedef void (*gt_scan_visitor)(uint64_t address, const uint64_t *words, size_t count, void *data);

/**
 * Stream the target's heaps through a small buffer while it keeps running. Pages that it never
 * touched are skipped, since reading them would make the kernel map them.
 */
bool gt_target_scan(struct gt_target *target, gt_scan_visitor visit, void *data, GError **error);

#endif
