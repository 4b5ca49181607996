#include "common/process/denial.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/process/procfs.h"

void gt_denial_read(int pid, struct gt_denial *ret)
{
	g_autofree char *own = gt_proc_read("self/status");
	g_autofree char *target = gt_proc_read("%d/status", pid);
	g_autofree char *yama = gt_proc_read("sys/kernel/yama/ptrace_scope");
	g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);
	*ret = (struct gt_denial){
		.pid = pid,
		.own_uid = getuid(),
		.target_uid = (unsigned)strtoul(gt_proc_field(target, "Uid"), NULL, 10),
		.may_trace_any =
			strtoull(gt_proc_field(own, "CapEff"), NULL, 16) >> CAP_SYS_PTRACE & 1,
		.seccomp = strtol(gt_proc_field(own, "Seccomp"), NULL, 10) != 0,
		.yama_scope = yama ? (int)strtol(yama, NULL, 10) : 0,
		.tracer = (int)strtol(gt_proc_field(target, "TracerPid"), NULL, 10),
	};
	ret->memory_is_closed = faccessat(AT_FDCWD, memory, R_OK, AT_EACCESS) != 0;
	// The kernel hands the /proc files of a process that is not dumpable to root.
	struct stat status;
	ret->dumpable = stat(memory, &status) != 0 || status.st_uid == ret->target_uid;
}

static char *describe(const struct gt_denial *denial)
{
	bool unprivileged = !denial->may_trace_any;
	if (denial->yama_scope >= 3)
		return g_strdup("Yama forbids all tracing (kernel.yama.ptrace_scope is 3). "
				"Only a reboot with a lower setting lifts that.");
	if (unprivileged && denial->own_uid == 0)
		return g_strdup("we are root but lack CAP_SYS_PTRACE, as is usual in a container. "
				"Run graphtop on the host, or add --cap-add SYS_PTRACE.");
	if (unprivileged && denial->own_uid != denial->target_uid)
		return g_strdup_printf("it belongs to another user (uid %u). "
				       "Run graphtop as that user or with sudo.",
				       denial->target_uid);
	if (!unprivileged && denial->memory_is_closed)
		return g_strdup(
			"its /proc files belong to another user, and CAP_SYS_PTRACE alone does "
			"not open them. Run graphtop as that user, or add CAP_DAC_READ_SEARCH.");
	if (unprivileged && !denial->dumpable)
		return g_strdup("it is not dumpable (set-uid, or PR_SET_DUMPABLE). "
				"Run graphtop with sudo.");
	if (unprivileged && denial->yama_scope > 0)
		return g_strdup_printf("Yama restricts tracing (kernel.yama.ptrace_scope is %d). "
				       "Run graphtop with sudo.",
				       denial->yama_scope);
	if (denial->tracer)
		return g_strdup_printf("pid %d is already tracing it. Detach that debugger first.",
				       denial->tracer);
	if (denial->seccomp)
		return g_strdup("a seccomp filter applies to us and may forbid it. "
				"Run graphtop outside the container or sandbox.");
	return g_strdup("the kernel refused, probably by a security module's policy. "
			"Look for a denial in the audit log.");
}

bool gt_denial_explain(const struct gt_denial *denial, GError **error)
{
	g_autofree char *cause = describe(denial);
	return gt_fail(error, GT_ERROR_DENIED, "cannot read process %d: %s", denial->pid, cause);
}
