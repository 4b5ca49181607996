#ifndef GT_SCAN_H
#define GT_SCAN_H
#include "common/process/sample.h"

/** A visitor may look this many words before and after its own. Unreadable ones are zero. */
enum {
	GT_SCAN_MARGIN = 8
};

struct gt_scan;

struct gt_range {
	uint64_t start, end;
};

/** Called on any thread, but one call at a time, and in no particular order of addresses. */
typedef void (*gt_scan_visitor)(struct gt_scan *scan, uint64_t address, const uint64_t *word,
				void *data);

/**
 * Visit every word of the target's heaps whose value is from @p lowest to below @p end, while it
 * keeps running. Pages that are not resident are skipped, since reading them would make the
 * kernel map them. So are the stacks of @p samples, large buffers, and the ranges in
 * @p foreign, which are the heap of another language. This sorts those.
 */
bool gt_target_scan(struct gt_target *target, const GPtrArray *samples, GArray *foreign,
		    uint64_t lowest, uint64_t end, gt_scan_visitor visit, void *data,
		    GError **error);

/** For a visitor: this range is one allocation of plain data, unless it has since been freed. */
void gt_scan_note_buffer(struct gt_scan *scan, uint64_t start, uint64_t size);

#endif
