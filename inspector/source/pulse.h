/* What can be told of a live process many times a second, at next to no cost to either side. */
#ifndef GT_PULSE_H
#define GT_PULSE_H
#include "common/base/base.h"

struct gt_pulse {
	int64_t taken_ns;
	bool is_alive, is_stopped;
	int64_t cpu_ns;
	// GT_ABSENT if it has no socket.
	int64_t steps;	 /**< That have ended; calls, if it runs no whole graphs. */
	int64_t trouble; /**< Changes when a new kind of error occurs, or one is got over. */
};

/** A successor with the same pid, which has other @p start_ticks, does not count as alive. */
struct gt_pulse gt_pulse_take(int pid, int64_t start_ticks);

#endif
