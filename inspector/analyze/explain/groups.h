/* The processes of a large job, folded into groups that do the same thing. */
#ifndef GT_EXPLAIN_GROUPS_H
#define GT_EXPLAIN_GROUPS_H
#include "inspector/analyze/graph/stall.h"

/** A process, or a task of its cluster that has none in the snapshot. */
struct gt_group_task {
	const struct gt_process *process; /**< NULL if the task is not in the snapshot. */
	const char *task, *host;	  /**< Either may be NULL. */
	const struct gt_stall *stall;	  /**< Its first wait in the runtime, or NULL. */
	struct gt_task_id task_id;
};

/** Tasks of one job, such as "worker", that do the same thing. */
struct gt_group {
	char *job;	  /**< NULL outside a cluster. */
	const char *verb; /**< In the plural: "wait", "are". */
	char *rest;	  /**< "on ps 0", "idle in read()". */
	char *place;	  /**< "train_loop, train.py:10", or NULL. */
	bool is_unread;	  /**< The tasks are not in the snapshot, but may be running. */
	bool is_odd;	  /**< A small minority, in a job that mostly does one thing. */
	GPtrArray *tasks; /**< Sorted by name. */
};

/** Return the groups: the largest, then the odd ones, then the rest. They borrow the arguments. */
GPtrArray *gt_groups_fold(struct gt_graph *graph, const struct gt_process_roles *roles,
			  const GPtrArray *stalls);

/* The caller frees the results of the functions below. */

/** "worker 17 on w17", "workers 0-16, 18-63". */
char *gt_group_who(const struct gt_group *group);

/** "is idle in read()", "wait on ps 0". */
char *gt_group_doing(const struct gt_group *group);

/** "62 workers wait on ps 0; worker 17 is idle in read()." NULL if no group is odd. */
char *gt_groups_contrast(const GPtrArray *groups);

#endif
