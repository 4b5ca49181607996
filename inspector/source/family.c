#include "inspector/source/family.h"

#include <string.h>

#include "common/base/text.h"
#include "common/process/procfs.h"
#include "inspector/frameworks/detect.h"

enum {
	MOST_GENERATIONS = 256
};

static bool read_stat(int64_t pid, struct gt_proc_stat *ret)
{
	return pid > 0 && gt_proc_stat((int)pid, (int)pid, ret);
}

bool gt_pid_is_own_ancestor(int64_t pid)
{
	struct gt_proc_stat stat = { .parent = getpid() };
	for (int i = 0; i < MOST_GENERATIONS && stat.parent != pid; i++)
		if (!read_stat(stat.parent, &stat))
			return false;
	return stat.parent == pid;
}

/* These launchers give each process that they start a group or session of its own. */
static bool is_known_launcher(const char *name, const char *command)
{
	return GT_MATCHES(name, "mpiexec*", "mpirun*", "hydra_pmi_proxy", "orte*", "prte*", "srun",
			  "slurmstepd", "horovodrun", "timeout") ||
	       gt_frameworks_know_launcher(name) || gt_frameworks_know_launcher(command);
}

/* Recognises a script that starts itself again, once for each worker. */
static bool runs_the_same_script(const char *a, const char *b)
{
	g_autofree char *script = gt_text_capture(a, "^\\S*python\\S* (?:-\\w )*(\\S+\\.py)\\b");
	return script && b && strstr(b, gt_text_basename(script));
}

/* An interactive shell, a terminal or a service manager puts each child in a group of its own. */
static bool is_launched_by(int64_t pid, const struct gt_proc_stat *child,
			   const struct gt_proc_stat *parent)
{
	if (child->group == parent->group ||
	    (child->forked && !GT_MATCHES(parent->name, "*sh", "sshd*", "systemd", "init")))
		return true;
	g_autofree char *ours = gt_proc_command((int)pid), *theirs = gt_proc_command(child->parent);
	return is_known_launcher(parent->name, theirs) || runs_the_same_script(theirs, ours);
}

int64_t gt_family_head(int64_t pid)
{
	struct gt_proc_stat child, parent;
	for (int i = 0;
	     i < MOST_GENERATIONS && read_stat(pid, &child) && read_stat(child.parent, &parent) &&
	     !gt_pid_is_own_ancestor(child.parent) && is_launched_by(pid, &child, &parent);
	     i++)
		pid = child.parent;
	return pid;
}

bool gt_family_shares_group(int64_t a, int64_t b)
{
	struct gt_proc_stat first, second;
	return read_stat(a, &first) && read_stat(b, &second) && first.group == second.group &&
	       first.group != getpgrp();
}
