/* Which processes do a job's main work, and which only launch it or serve it. */
#ifndef GT_WORK_H
#define GT_WORK_H
#include "inspector/model/python_waits.h"

enum gt_duty {
	GT_DUTY_MAIN,
	GT_DUTY_LAUNCHER, /**< It waits for children, and their state is the job's. */
	GT_DUTY_HELPER,	  /**< It matters only where a wait leads to it, as a pool's worker does. */
};

/** Borrows the snapshot. */
struct gt_duties *gt_duties_new(const struct gt_snapshot *snapshot);
void gt_duties_free(struct gt_duties *duties);

enum gt_duty gt_duty_of(const struct gt_duties *duties, const struct gt_process *process);

/** Whether it only launches the job, and so needs no row beside the job's own processes. */
bool gt_only_launches(const struct gt_duties *duties, const struct gt_process *process);

/** Its parent, if that is in the snapshot. */
const struct gt_process *gt_parent_of(const struct gt_duties *duties,
				      const struct gt_process *process);

/** Whether the main thread has returned, and the interpreter waits for threads or children. */
bool gt_thread_is_exiting(const struct gt_thread *thread);

#endif
