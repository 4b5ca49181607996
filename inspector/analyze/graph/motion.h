/* Whether threads and steps make progress, judged by the watch or by how long they have blocked. */
#ifndef GT_MOTION_H
#define GT_MOTION_H
#include "inspector/analyze/graph/graph.h"

enum gt_motion {
	GT_STILL, /**< It stays as it is until something in the wait graph acts. */
	GT_MOVING,
	// The rest are doubts: reasons why a wait may still end. The earliest that applies is
	// reported.
	GT_TOO_EARLY,
	GT_UNREAD,	/**< It depends on a process that was not read, and may be working. */
	GT_UNSEEN,	/**< It depends on a thread whose stack was not read. */
	GT_OUTSIDE,	/**< It depends on a file system, a device or another host. */
	GT_STARTING,	/**< It depends on a task that may not have started yet. */
	GT_SLEEPING,	/**< A thread in a timed wait may end the wait when it wakes. */
	GT_BYSTANDER,	/**< A thread or process is working, perhaps to end the wait. */
	GT_BY_DESIGN,	/**< It waits for a person or a client. */
	GT_WAKING,	/**< It keeps waking, and was not seen to finish anything. */
	GT_UNEXPLAINED, /**< It waits for something that graphtop does not follow. */
};

enum gt_motion gt_thread_motion(const struct gt_process *process, const struct gt_thread *thread);

/** Judge an expanded @p vertex alone, without the vertices that it leads to. */
enum gt_motion gt_vertex_motion(const struct gt_vertex *vertex);

bool gt_vertex_is_computing(const struct gt_vertex *vertex);
bool gt_thread_is_computing(const struct gt_process *process, const struct gt_thread *thread);

/** Whether @p thread waits for a lock, queue or the like that only its own process can act on. */
bool gt_thread_waits_within(const struct gt_thread *thread);

/** Whether @p thread is a daemon that runs only library code, such as a health check. */
bool gt_thread_is_housekeeping(const struct gt_thread *thread);

/** A library's thread that only watches, such as a progress bar's, and ends no wait. */
bool gt_thread_is_monitor(const struct gt_thread *thread);

bool gt_process_pool_is_computing(const struct gt_process *process);
/** Whether all that is known of @p process is a pasted backtrace. */
bool gt_process_is_backtrace(const struct gt_process *process);
bool gt_process_is_core(const struct gt_process *process);
bool gt_process_lacks_stacks(const struct gt_process *process);
bool gt_process_is_running(const struct gt_process *process);
bool gt_process_is_stopped(const struct gt_process *process);

/** Whether one of the application's own threads stayed in one call into the runtime. */
bool gt_process_has_call(const struct gt_process *process);

/** Whether steps finished during the watch. With @p in_foreground, daemon threads do not count. */
bool gt_process_is_finishing_steps(const struct gt_process *process, bool in_foreground);

#endif
