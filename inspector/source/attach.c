#include "inspector/source/attach.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "common/process/names.h"
#include "common/process/sampler.h"
#include "inspector/decode/python/python.h"
#include "inspector/decode/waits.h"
#include "inspector/frameworks/detect.h"
#include "inspector/model/masking.h"

enum {
	LONGEST_COMMAND = 200,
	BRIEF_STOP_US = 200000
};

static bool check_is_process(int pid, GError **error)
{
	g_autofree char *status = gt_proc_read("%d/status", pid);
	if (!status && kill(pid, 0) != 0 && errno == EPERM)
		return gt_fail(error, GT_ERROR_DENIED,
			       "cannot read process %d: /proc hides the processes of other users "
			       "(hidepid). Run graphtop as its user or with sudo.",
			       pid);
	if (!status)
		return gt_fail(error, GT_ERROR_GONE, "there is no process %d", pid);
	long leader = strtol(gt_proc_field(status, "Tgid"), NULL, 10);
	if (leader != pid)
		return gt_fail(error, GT_ERROR_FORMAT, "%d is a thread; its process is %ld", pid,
			       leader);
	return pid != getpid() || gt_fail(error, GT_ERROR_FORMAT, "%d is graphtop itself", pid);
}

/* Whether a tracer keeps the process stopped. strace or a profiler stops it only for a moment. */
static bool stays_traced(int pid)
{
	int local_tid;
	int64_t before, after;
	struct gt_proc_stat stat;
	bool exists = gt_proc_thread_status(pid, pid, &local_tid, &before);
	g_usleep(BRIEF_STOP_US);
	return exists && gt_proc_thread_status(pid, pid, &local_tid, &after) && after == before &&
	       gt_proc_stat(pid, 0, &stat) && stat.state == 't';
}

struct gt_process *gt_attach_identity(struct gt_snapshot *snapshot, int pid, GError **error)
{
	struct gt_proc_stat stat;
	if (!check_is_process(pid, error))
		return NULL;
	if (!gt_proc_stat(pid, 0, &stat)) {
		gt_fail(error, GT_ERROR_GONE, "process %d has exited", pid);
		return NULL;
	}
	struct gt_process *process = gt_snapshot_add_process(snapshot);
	g_autofree char *command = gt_proc_command(pid);
	process->host = g_strdup(g_get_host_name());
	process->boot_id = gt_proc_read("sys/kernel/random/boot_id");
	if (process->boot_id)
		g_strchomp(process->boot_id);
	process->pid_namespace = gt_proc_link("self/ns/pid");
	process->pid = pid;
	process->start_ticks = stat.start_ticks;
	process->parent = stat.parent;
	process->command = g_strndup(command && *command ? command : stat.name, LONGEST_COMMAND);
	process->forked = stat.forked;
	if (stat.state == 'T')
		process->state = GT_PROCESS_STOPPED;
	else if (stat.state == 't' && stays_traced(pid))
		process->state = GT_PROCESS_TRACED;
	return process;
}

void gt_attach_decode(struct gt_target *target, struct gt_process *process, enum gt_depth depth,
		      struct gt_proc_index *index)
{
	process->architecture = g_strdup(target->processor->name);
	struct gt_python *python = gt_python_new(target, process);
	g_autoptr(GPtrArray) samples =
		gt_sample_threads(target, python ? gt_python_copy_frames : NULL, python);
	g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
	g_autoptr(GHashTable) thread_of_sample = g_hash_table_new(NULL, NULL);
	gt_names_resolve(target, samples, names);

	struct gt_socket_tables sockets = { 0 };
	struct gt_look look = {
		target, samples, process, thread_of_sample, index, &sockets, python
	};
	gt_look_add_threads(&look);
	if (python)
		gt_python_decode_frames(python, &look);
	gt_waits_decode(&look);
	g_autoptr(GPtrArray) frameworks = gt_frameworks_detect(&look);
	gt_frameworks_refine_waits(frameworks, &look);
	if (python)
		gt_python_decode(python, &look, depth);
	// The heap scan follows stale pointers, so only swap met before it makes the look
	// incomplete.
	process->incomplete |= target->met_swap;
	gt_frameworks_decode(frameworks, &look, depth);
	gt_socket_tables_clear(&sockets);
	gt_python_free(python);
	if (target->met_swap)
		gt_gap_add(process->gaps, "memory that is swapped out",
			   "reading it would bring it back in",
			   "if that does no harm, run `gcore PID` and give graphtop the core");
	gt_look_add_modules(&look);
	gt_process_mask_secrets(process);
}

/* What was read from a dying process, or from a successor with its pid, cannot be trusted. */
static bool is_still_there(struct gt_target *target, const struct gt_process *process)
{
	struct gt_proc_stat stat;
	return process->threads->len > 0 && gt_target_is_alive(target) &&
	       gt_proc_stat(target->pid, 0, &stat) && stat.start_ticks == process->start_ticks;
}

struct gt_process *gt_attach(struct gt_snapshot *snapshot, int pid, enum gt_depth depth,
			     bool spare_threads, struct gt_proc_index *index, GError **error)
{
	struct gt_process *process = gt_attach_identity(snapshot, pid, error);
	if (!process)
		return NULL;
	g_autoptr(gt_target) target = gt_target_open(pid, error);
	if (target) {
		target->never_stops_threads = spare_threads;
		process->source = g_strdup("attach");
		gt_attach_decode(target, process, depth, index);
		if (is_still_there(target, process))
			return process;
		gt_fail(error, GT_ERROR_GONE, "process %d exited while it was being read", pid);
	}
	g_ptr_array_remove(snapshot->processes, process);
	return NULL;
}
