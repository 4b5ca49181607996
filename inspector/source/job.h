/* Finding the other processes of a job on this host. */
#ifndef GT_JOB_H
#define GT_JOB_H
#include "common/process/descriptors.h"
#include "inspector/model/snapshot.h"

/** Say for each member of the process's cluster whether it listens on this host, and as which pid.
 */
void gt_job_locate_members(struct gt_process *process, struct gt_holders *holders);

/** Whether the process visibly has a graph runtime loaded. */
bool gt_job_has_runtime(int pid);

/** The pids (int64_t) of all that do. */
GArray *gt_job_candidates(void);

#endif
