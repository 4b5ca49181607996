/* Which tasks of a cluster a wait depends on, judged by what they do and never by their names. */
#ifndef GT_REPLICAS_H
#define GT_REPLICAS_H
#include "inspector/analyze/graph/graph.h"

/** Whether @p process is known to take part in what @p wait is for. */
typedef bool (*gt_participation)(const struct gt_graph *graph, const struct gt_vertex *wait,
				 const struct gt_process *process);

/**
 * Return the vertices of the tasks that should take part in @p wait. If one task of a job takes
 * part, all its tasks should. Other jobs are added while there are fewer than @p wanted tasks, or
 * if that is GT_ABSENT. A job that only serves the steps of others is never added.
 */
GPtrArray *gt_replicas_find(struct gt_graph *graph, const struct gt_vertex *wait,
			    gt_participation takes_part, int64_t wanted);

#endif
