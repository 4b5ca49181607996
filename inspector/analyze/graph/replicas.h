/* Which tasks of a cluster a wait is for. That follows from what they do, never from their names.
 */
#ifndef GT_REPLICAS_H
#define GT_REPLICAS_H
#include "inspector/analyze/graph/graph.h"

/** Whether @p process is known to take part in what @p wait is for. */
typedef bool (*gt_participation)(const struct gt_graph *graph, const struct gt_vertex *wait,
				 const struct gt_process *process);

/**
 * The vertices of the tasks that should take part. Tasks of one job are taken to do the same, so
 * those are the jobs in which some task does. Others are added while there are fewer than
 * @p wanted tasks or that number is GT_ABSENT, but never a job that is seen to serve the steps of
 * others.
 */
GPtrArray *gt_replicas_find(struct gt_graph *graph, const struct gt_vertex *wait,
			    gt_participation takes_part, int64_t wanted);

#endif
