/* How the processes of a snapshot, and the partitions of their steps, belong together. */
#ifndef GT_CLUSTER_H
#define GT_CLUSTER_H
#include "inspector/model/snapshot.h"

const struct gt_member *gt_cluster_member(const struct gt_process *process, const char *task);

/** Whether @p a and @p b are one process or in one cluster, so that their step ids compare. */
bool gt_cluster_shared(const struct gt_process *a, const struct gt_process *b);

/** Whether @p step is a partition of what a caller asked for, rather than a nested function. */
bool gt_step_is_root(const struct gt_process *process, const struct gt_step *step);

/** Whether a thread of @p process is waiting for @p step, which may run in another process. */
bool gt_step_is_called_from(const struct gt_step *step, const struct gt_process *process);

#endif
