/* Following a process with ptrace, with its threads and all that it starts. */
#ifndef GT_TRACER_H
#define GT_TRACER_H
#include "alignment/kernel_mode.h"
#include "alignment/run/run.h"

struct gt_tracer_request {
	const char *const *words; /**< The command, or NULL to attach to the pid. */
	char **environment;
	int pid;
	const struct gt_trap_options *options;
	struct gt_strict_mode *strict; /**< To turn on only while we are attached; or NULL. */

	struct gt_survey *survey;
	bool saw_32_bits;
};

/** Returns 0 if we can trace a child, or else an errno, which is ENOSYS under qemu-user. */
int gt_tracer_check(void);

bool gt_tracer_run(struct gt_tracer_request *trace, GError **error);

#endif
