/*
 * Memory can show more running kernels than a step's executor counts, because a finished kernel
 * looks the same until it is overwritten. A receive has finished if its peer has done the send.
 */
#ifndef GT_GRAPH_FINISHED_RECEIVES_H
#define GT_GRAPH_FINISHED_RECEIVES_H
#include "inspector/analyze/graph/index.h"

/** Return the running nodes of @p step without the finished receives. The array borrows them. */
GPtrArray *gt_step_running(const struct gt_index *index, const struct gt_process *process,
			   const struct gt_step *step);

/**
 * Whether the step is still uncertain, given that gt_step_running() found @p running_count nodes.
 */
bool gt_step_is_uncertain(const struct gt_step *step, unsigned running_count);

#endif
