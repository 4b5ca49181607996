/* Threads that might be about to feed a runtime's queue, although nothing links them to it. */
#ifndef GT_BYSTANDERS_H
#define GT_BYSTANDERS_H
#include "inspector/analyze/graph/stall.h"

GPtrArray *gt_bystanders_find(const struct gt_snapshot *snapshot);

/**
 * Return the doubt raised by the first of @p bystanders that might end the stall, and set @p vertex
 * to that thread. Returns GT_STILL if none might.
 */
enum gt_motion gt_bystanders_ask(const GPtrArray *bystanders, const struct gt_stall *stall,
				 const struct gt_vertex **vertex);

#endif
