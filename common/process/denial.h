#ifndef GT_DENIAL_H
#define GT_DENIAL_H
#include "common/base/error.h"

/** The facts that the kernel weighs when one process asks to read another. */
struct gt_denial {
	int pid;
	unsigned own_uid, target_uid;
	bool may_trace_any; /**< We hold CAP_SYS_PTRACE. */
	bool dumpable;
	bool memory_is_closed; /**< The mode of /proc/PID/mem keeps us out. */
	bool seccomp;	       /**< A filter applies to us. */
	int yama_scope;
	int tracer; /**< Another debugger's pid, or 0. */
};

void gt_denial_read(int pid, struct gt_denial *ret);

/** Fail with the cause of a refusal and its remedy. Always returns false. */
bool gt_denial_explain(const struct gt_denial *denial, GError **error);

#endif
