/* Choosing the waits of a snapshot that need judging. */
#ifndef GT_RULES_SEARCH_H
#define GT_RULES_SEARCH_H
#include "inspector/analyze/graph/stall.h"

/**
 * Return the judged waits that may matter, those in the runtime first. The array owns them.
 * @p left_out is set to the number that were skipped because a limit of limits.h was reached.
 */
GPtrArray *gt_stalls_find(struct gt_graph *graph, const struct gt_process_roles *roles,
			  int64_t patience_ns, unsigned *left_out);

#endif
