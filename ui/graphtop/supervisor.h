/* Running a command as timeout(1) does, where the time counts from the last step to finish. */
#ifndef GT_SUPERVISOR_H
#define GT_SUPERVISOR_H
#include "inspector/supervise/supervised.h"

enum {
	GT_EXIT_TIMED_OUT = 124,
	GT_EXIT_RUN_FAILED = 125,
};

struct gt_supervisor {
	int child;
	int signals;
	bool has_exited;
	int wait_status;
	struct gt_supervised *wards;
	uint64_t progress;
};

/** Become @p command. Returns only on failure, with a message printed and the status to give. */
int gt_become(char **command, char **environment);

bool gt_supervisor_start(struct gt_supervisor *supervisor, struct gt_supervised *wards,
			 char **command, char **environment, GError **error);

/** Pass on signals for @p duration_ns. False as soon as the command exits or a ward ends a step. */
bool gt_supervisor_stays_quiet(struct gt_supervisor *supervisor, int64_t duration_ns);

/** The pids (int64_t) of all living processes that the command has started, and its own. */
GArray *gt_supervisor_descendants(void);

/** End all of those: with SIGTERM, and then with SIGKILL. */
void gt_supervisor_end_job(struct gt_supervisor *supervisor);

/** The command's exit status. If a signal killed it, this process dies of the same. */
int gt_supervisor_pass_status(const struct gt_supervisor *supervisor);

#endif
