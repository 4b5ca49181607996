/* Indexes of a snapshot, so that following a wait costs the same among 3 tasks or 3,000. */
#ifndef GT_GRAPH_INDEX_H
#define GT_GRAPH_INDEX_H
#include "inspector/model/snapshot.h"

struct gt_partition {
	const struct gt_process *process;
	const struct gt_step *step;
};

/** The index and all that it returns borrow the snapshot. */
struct gt_index *gt_index_new(const struct gt_snapshot *snapshot);
void gt_index_free(struct gt_index *index);

/** The process that is @p member of the cluster of @p process, or NULL. */
const struct gt_process *gt_index_process(const struct gt_index *index,
					  const struct gt_process *process,
					  const struct gt_member *member);

/** The steps (struct gt_partition) that have @p id, in any cluster. None for 0. */
const GPtrArray *gt_index_partitions(const struct gt_index *index, uint64_t id);

/** The processes in which a thread waits for the step with @p id. */
const GPtrArray *gt_index_callers(const struct gt_index *index, uint64_t id);

/** The processes in which a non-daemon thread finished steps during the watch. */
const GPtrArray *gt_index_stepping(const struct gt_index *index);

/** The one host that the address of @p member names, or NULL. No name server is asked. */
const struct gt_host *gt_index_host(const struct gt_index *index, const struct gt_member *member);

/** Whether it is known that nothing listens at the address of @p member, which is on @p host. */
bool gt_member_is_absent(const struct gt_member *member, const struct gt_host *host);

#endif
