#ifndef GT_VIEW_TRACE_H
#define GT_VIEW_TRACE_H
#include "common/base/json.h"
#include "inspector/model/snapshot.h"

/** Recent and running steps, and errors, in the Chrome trace format. NULL if none is instrumented.
 */
json_t *gt_view_trace(const struct gt_snapshot *snapshot);

/** The label of the graph with @p number, or "graph 7". The caller frees it. */
char *gt_view_graph_name(const struct gt_process *process, int64_t number);

#endif
