/* The jobs that this user may mean without naming one. */
#ifndef GT_OWN_JOBS_H
#define GT_OWN_JOBS_H
#include "common/base/base.h"

/**
 * One pid (int64_t) for each job that has a framework loaded, or if there is none, for each Python
 * job. Following that pid leads to the whole job. Root has every user's.
 */
GArray *gt_own_jobs(bool socket_only);

#endif
