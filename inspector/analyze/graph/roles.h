/* Which processes do a job's main work, and which only launch it or serve it. */
#ifndef GT_GRAPH_ROLES_H
#define GT_GRAPH_ROLES_H
#include "inspector/model/python_waits.h"

enum gt_process_role {
	GT_PROCESS_ROLE_MAIN,
	GT_PROCESS_ROLE_LAUNCHER, /**< It waits for children, and their state is the job's. */
	/** It matters only if a wait leads to it, like a pool's worker. */
	GT_PROCESS_ROLE_HELPER,
};

/** Borrows the snapshot. */
struct gt_process_roles *gt_process_roles_new(const struct gt_snapshot *snapshot);
void gt_process_roles_free(struct gt_process_roles *roles);

enum gt_process_role gt_process_role(const struct gt_process_roles *roles,
				     const struct gt_process *process);

/** Whether @p process only launches the job or is outside it, so that lists of tasks can omit it.
 */
bool gt_process_is_beside_job(const struct gt_process_roles *roles,
			      const struct gt_process *process);

/** Return the parent of @p process, or NULL if that is not in the snapshot. */
const struct gt_process *gt_process_parent(const struct gt_process_roles *roles,
					   const struct gt_process *process);

/** Whether the main thread has returned, and the interpreter waits for threads or children. */
bool gt_thread_is_exiting(const struct gt_thread *thread);

#endif
