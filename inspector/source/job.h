/* Finding the other processes of a job on this host. */
#ifndef GT_JOB_H
#define GT_JOB_H
#include "common/process/proc_index.h"
#include "inspector/model/snapshot.h"

/** Find out which members of the process's cluster listen on this host, and their pids. */
void gt_job_locate_members(struct gt_process *process, struct gt_proc_index *index);

/** Whether the process visibly has a graph runtime loaded. */
bool gt_pid_has_runtime(int pid);

/** Return the pids (int64_t) of all processes that have a graph runtime loaded. */
GArray *gt_pids_with_runtime(void);

#endif
