/* Which process is which rank, in clusters whose tasks know each other only by number. */
#ifndef GT_GRAPH_RANKS_H
#define GT_GRAPH_RANKS_H
#include "inspector/model/snapshot.h"

struct gt_rank {
	struct gt_member member; /**< Its presence is absent if it is known not to be connected. */
	const struct gt_process *process; /**< NULL unless exactly one process is this rank. */
};

/** Borrows the snapshot. */
struct gt_ranks *gt_ranks_new(const struct gt_snapshot *snapshot);
void gt_ranks_free(struct gt_ranks *ranks);

/** The rank @p id in the cluster of @p process, which must have one. It belongs to @p ranks. */
const struct gt_rank *gt_ranks_find(struct gt_ranks *ranks, const struct gt_process *process,
				    const struct gt_task_id *id);

/** The ranks that have been asked for and have no process. */
const GPtrArray *gt_ranks_unread(const struct gt_ranks *ranks);

#endif
