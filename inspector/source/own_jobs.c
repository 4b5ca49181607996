#include "inspector/source/own_jobs.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/process/procfs.h"
#include "inspector/source/family.h"
#include "inspector/source/follow.h"
#include "inspector/source/job.h"

static bool is_own(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d", pid);
	struct stat status;
	return stat(path, &status) == 0 && (geteuid() == 0 || status.st_uid == geteuid()) &&
	       !gt_pid_is_own_ancestor(pid);
}

static bool is_python(int pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
	g_autofree char *program = g_file_read_link(link, NULL);
	return program && GT_MATCHES(gt_text_basename(program), "python*");
}

static GArray *one_of_each_family(bool (*is_wanted)(int pid))
{
	GArray *firsts = g_array_new(FALSE, FALSE, sizeof(int64_t));
	g_autoptr(GHashTable) heads = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) pids = gt_proc_numbers(".");
	for (unsigned i = 0; i < pids->len; i++) {
		int pid = g_array_index(pids, int, i);
		if (is_wanted(pid) && is_own(pid) &&
		    g_hash_table_add(heads, GINT_TO_POINTER(gt_family_head(pid))))
			gt_number_add(firsts, pid);
	}
	return firsts;
}

/* The tasks of a cluster are one job, though each was started on its own. */
static void drop_other_tasks(GArray *jobs, int64_t pid, bool socket_only)
{
	struct gt_capture_options options = { .depth = GT_DEPTH_RUNTIME,
					      .socket_only = socket_only,
					      .spare_threads = true,
					      .follow = true,
					      .skip_unreadable = true };
	g_autoptr(GArray) start = g_array_new(FALSE, FALSE, sizeof(int64_t));
	gt_number_add(start, pid);
	g_autoptr(gt_snapshot) job = gt_follow(start, &options, NULL);
	for (unsigned i = jobs->len; i-- > 0;) {
		const struct gt_process *task =
			gt_snapshot_process(job, NULL, gt_number_at(jobs, i));
		if (task && task->pid != pid && !task->outside_job)
			g_array_remove_index(jobs, i);
	}
}

GArray *gt_own_jobs(bool socket_only)
{
	g_autoptr(GArray) families = one_of_each_family(gt_pid_has_runtime);
	if (!families->len)
		return one_of_each_family(is_python);
	GArray *jobs = g_array_copy(families);
	for (unsigned i = 0; jobs->len > 1 && i < families->len; i++)
		if (gt_numbers_have(jobs, gt_number_at(families, i)))
			drop_other_tasks(jobs, gt_number_at(families, i), socket_only);
	return jobs;
}
