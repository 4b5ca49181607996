/* The records of ranks and of what they wait in, for frameworks that have no graph to read. */
#ifndef GT_FRAMEWORKS_EXCHANGES_H
#define GT_FRAMEWORKS_EXCHANGES_H
#include "inspector/model/snapshot.h"

/** Name the process "@p job @p index", unless it has a task already or the index is negative. */
void gt_process_set_rank(struct gt_process *process, const char *job, int64_t index);

/** The indices (int64_t) from 0 to below @p count, or up to a limit. */
GArray *gt_all_ranks(int64_t count);

/** Add a group whose key all its members derive alike. @p ranks is empty if they are unknown. */
struct gt_collective_group *gt_process_add_ranks(struct gt_process *process, const char *name,
						 const char *backend, const char *job,
						 const GArray *ranks);

/** Add a running node to the step that @p thread waits for. The step is made at first use. */
struct gt_node *gt_process_add_awaited_node(struct gt_process *process,
					    const struct gt_thread *thread, enum gt_action action,
					    const char *op);

static inline void gt_node_set_group(struct gt_node *node, const struct gt_collective_group *group)
{
	node->action = GT_ACTION_COLLECTIVE;
	node->group = group->key;
	node->group_size = group->size;
}

#endif
