/* Running a command as timeout(1) does, where the time counts from the last step to finish. */
#ifndef GT_SUPERVISOR_H
#define GT_SUPERVISOR_H
#include "inspector/supervise/supervised.h"

struct gt_supervisor {
	int child;
	int signals; /**< A signalfd. */
	bool has_exited;
	int wait_status;
	struct gt_supervised *supervised;
	uint64_t progress;
};

/** Called in the child to exec the command. Returns only on failure, with the exit status. */
typedef int gt_supervisor_exec(char **command, char **environment);

bool gt_supervisor_start(struct gt_supervisor *supervisor, struct gt_supervised *supervised,
			 gt_supervisor_exec *exec, char **command, char **environment,
			 GError **error);

/**
 * Forward signals to the command for @p duration_ns. Returns false as soon as the command exits or
 * a supervised process finishes a step.
 */
bool gt_supervisor_stays_quiet(struct gt_supervisor *supervisor, int64_t duration_ns);

/** Returns the pids (int64_t) of the command and of all its living descendants. */
GArray *gt_supervisor_descendants(void);

/** End the command and its descendants, with SIGTERM and then with SIGKILL. */
void gt_supervisor_end_job(struct gt_supervisor *supervisor);

#endif
