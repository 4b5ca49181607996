/* A sample of a live process's activity, cheap enough to take many times a second. */
#ifndef GT_SOURCE_ACTIVITY_H
#define GT_SOURCE_ACTIVITY_H
#include "common/base/base.h"

struct gt_activity {
	int64_t taken_ns;
	bool is_alive, is_stopped;
	int64_t cpu_ns;
	// These two are GT_ABSENT if the process has no socket.
	int64_t steps;	 /**< Finished steps, or finished calls if it runs no whole graphs. */
	int64_t trouble; /**< Changes when a new kind of error occurs, or one clears. */
};

/** A later process that reuses the pid has other @p start_ticks, and does not count as alive. */
struct gt_activity gt_activity_take(int pid, int64_t start_ticks);

/** The same without asking the process's socket. */
struct gt_activity gt_activity_from_kernel(int pid, int64_t start_ticks);

#endif
