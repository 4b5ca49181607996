/* Deciding when a supervised job has finished no step for too long. */
#ifndef GT_WATCHDOG_H
#define GT_WATCHDOG_H
#include "inspector/supervise/supervisor.h"

/**
 * Wait until the command exits, and return NULL; or until no step has finished for @p timeout_ns,
 * if that is not 0, and return a snapshot of the job.
 */
struct gt_snapshot *gt_watchdog_wait(struct gt_supervisor *supervisor, int64_t timeout_ns);

#endif
