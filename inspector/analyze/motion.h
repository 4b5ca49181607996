/* Whether things move, from what the watch counted or else from how long they have been blocked. */
#ifndef GT_MOTION_H
#define GT_MOTION_H
#include "inspector/analyze/graph.h"

/** Without a watch, a thread counts as still once it has been blocked for this long. */
#define GT_STILL_AFTER_NS (2 * GT_SECOND)

/** A sleep this long is a way of parking a thread, not a pause between pieces of work. */
#define GT_PARKED_FROM_NS (60 * GT_SECOND)

/** How long a stall is excused by something that may or may not have to do with it. */
#define GT_PATIENCE_NS (300 * GT_SECOND)

enum gt_motion {
	GT_STILL,
	GT_MOVING,
	// The rest are reasons why that cannot be told.
	GT_TOO_EARLY,
	GT_SLEEPING,	/**< In a timed wait that may be followed by what is needed. */
	GT_BYSTANDER,	/**< Something is at work, perhaps on what is needed. */
	GT_OUTSIDE,	/**< It is up to a process or host that was not read. */
	GT_UNSEEN,	/**< It is up to a thread whose stack was not read. */
	GT_UNEXPLAINED, /**< Something is pending, but not what. */
};

/** @p age_ns is how long the wait in question has lasted. */
enum gt_motion gt_thread_motion(const struct gt_process *process, const struct gt_thread *thread,
				int64_t age_ns);

/** Of the vertex itself, which must have been expanded; not of what it leads to. */
enum gt_motion gt_vertex_motion(const struct gt_vertex *vertex, int64_t age_ns);

bool gt_thread_computes(const struct gt_process *process, const struct gt_thread *thread);
bool gt_process_pool_computes(const struct gt_process *process);
bool gt_process_lacks_stacks(const struct gt_process *process);
bool gt_process_runs(const struct gt_process *process);
bool gt_process_is_stopped(const struct gt_process *process);

/** Whether one of the application's own threads stayed in one call into the runtime. */
bool gt_process_has_call(const struct gt_process *process);

/** Whether steps ran during the watch; with @p in_foreground, for a thread that is no daemon. */
bool gt_process_steps(const struct gt_process *process, bool in_foreground);

unsigned gt_process_pool_size(const struct gt_process *process, uint64_t pool_or_any);

#endif
