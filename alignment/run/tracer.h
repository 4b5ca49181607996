/* Following a process with ptrace, with its threads and all that it starts. */
#ifndef GT_TRACER_H
#define GT_TRACER_H
#include "alignment/kernel.h"
#include "alignment/run/run.h"

struct gt_trace {
	const char *const *words; /**< The command, or NULL to attach to the pid. */
	char **environment;
	int pid;
	const struct gt_trap_options *options;
	struct gt_strict_mode *strict; /**< To turn on only while we are attached; or NULL. */

	struct gt_survey *survey;
	bool saw_32_bits;
};

/** 0 if we can trace a child; ENOSYS under qemu-user; else why not. */
int gt_tracer_obstacle(void);

bool gt_trace(struct gt_trace *trace, GError **error);

#endif
