/* Find the user's jobs, for commands that were given no target. */
#ifndef GT_OWN_JOBS_H
#define GT_OWN_JOBS_H
#include "common/base/base.h"

/**
 * Return one pid (int64_t) for each job that has a framework loaded, or if there is none, for each
 * Python job. Following that pid leads to the whole job. Root gets the jobs of all users.
 */
GArray *gt_own_jobs(bool socket_only);

#endif
