#ifndef GT_VIEW_TRACE_H
#define GT_VIEW_TRACE_H
#include "common/base/json.h"
#include "inspector/model/snapshot.h"

/**
 * Return recent and running steps, and errors, in the Chrome trace format. Returns NULL if no
 * process is instrumented.
 */
json_t *gt_view_trace(const struct gt_snapshot *snapshot);

/** Name the graph with @p number: "train #7", or "graph #7". The caller frees the name. */
char *gt_view_graph_name(const struct gt_process *process, int64_t number);

#endif
