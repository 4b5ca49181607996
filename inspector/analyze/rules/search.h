/* Choosing the waits of a snapshot that need judging. */
#ifndef GT_RULES_SEARCH_H
#define GT_RULES_SEARCH_H
#include "inspector/analyze/graph/stall.h"

/**
 * The waits in the snapshot that may matter, those in the runtime first, but for @p left_out of
 * them that came past a bound of limits.h. The array owns them.
 */
GPtrArray *gt_stalls_find(struct gt_graph *graph, const struct gt_process_roles *roles,
			  int64_t patience_ns, unsigned *left_out);

#endif
