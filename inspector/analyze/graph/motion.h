/* Whether things move, from what the watch counted or else from how long they have been blocked. */
#ifndef GT_MOTION_H
#define GT_MOTION_H
#include "inspector/analyze/graph/graph.h"

/** Without a watch, a thread counts as still once it has been blocked for this long. */
#define GT_STILL_AFTER_NS (2 * GT_SECOND)

enum gt_motion {
	GT_STILL, /**< It stays as it is until something in the wait graph acts. */
	GT_MOVING,
	// The rest are doubts. Of several, the first is reported.
	GT_TOO_EARLY,
	GT_UNREAD,	/**< It is up to a process that was not read, and may be at work. */
	GT_UNSEEN,	/**< It is up to a thread whose stack was not read. */
	GT_OUTSIDE,	/**< It is up to a file system, a device or another host. */
	GT_STARTING,	/**< It is up to a task that is not running, and may never have been. */
	GT_SLEEPING,	/**< In a timed wait that may be followed by what is needed. */
	GT_BYSTANDER,	/**< Something is at work, perhaps on what is needed. */
	GT_BY_DESIGN,	/**< It waits for a person or a client. */
	GT_WAKING,	/**< It keeps waking, and was not seen to finish anything. */
	GT_UNEXPLAINED, /**< It waits for something that graphtop does not follow. */
};

enum gt_motion gt_thread_motion(const struct gt_process *process, const struct gt_thread *thread);

/** Of the vertex itself, which must have been expanded; not of what it leads to. */
enum gt_motion gt_vertex_motion(const struct gt_vertex *vertex);

bool gt_vertex_is_computing(const struct gt_vertex *vertex);
bool gt_thread_is_computing(const struct gt_process *process, const struct gt_thread *thread);

/** Whether it waits for a lock, a queue or the like that only its process's threads can act on. */
bool gt_thread_waits_within(const struct gt_thread *thread);

/** A daemon thread that runs only a library's code, such as a health check. */
bool gt_thread_is_housekeeping(const struct gt_thread *thread);

bool gt_process_pool_is_computing(const struct gt_process *process);
/** Whether all that is known of @p process is a pasted backtrace. */
bool gt_process_is_backtrace(const struct gt_process *process);
bool gt_process_is_core(const struct gt_process *process);
bool gt_process_lacks_stacks(const struct gt_process *process);
bool gt_process_is_running(const struct gt_process *process);
bool gt_process_is_stopped(const struct gt_process *process);

/** Whether one of the application's own threads stayed in one call into the runtime. */
bool gt_process_has_call(const struct gt_process *process);

/** Whether steps ran during the watch; with @p in_foreground, for a thread that is no daemon. */
bool gt_process_is_finishing_steps(const struct gt_process *process, bool in_foreground);

#endif
