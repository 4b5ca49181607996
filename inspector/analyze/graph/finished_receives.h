/*
 * Memory can show more kernels in flight than a step's executor counts, because a finished one
 * looks the same until it is overwritten. Another process may hold the proof of which it is.
 */
#ifndef GT_GRAPH_FINISHED_RECEIVES_H
#define GT_GRAPH_FINISHED_RECEIVES_H
#include "inspector/analyze/graph/index.h"

/** The running nodes of @p step, less those proved to have finished. The array borrows them. */
GPtrArray *gt_step_running(const struct gt_index *index, const struct gt_process *process,
			   const struct gt_step *step);

/** Whether the step's running nodes are still in doubt after that. */
bool gt_step_is_uncertain(const struct gt_step *step, unsigned running_count);

#endif
