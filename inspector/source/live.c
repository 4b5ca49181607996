#include "inspector/source/live.h"

#include "common/process/procfs.h"
#include "inspector/frameworks/annotate.h"
#include "inspector/source/merge.h"
#include "inspector/source/slots.h"
#include "inspector/source/socket.h"

static void add_report(struct gt_process *process, enum gt_depth depth, GError **error)
{
	int pid = (int)process->pid;
	// A stopped process accepts a connection, and then says nothing.
	g_autoptr(gt_snapshot) report = process->state == GT_PROCESS_RUNNING
						? gt_snapshot_from_socket(pid, depth, NULL)
						: NULL;
	if (report) {
		g_free(process->source);
		process->source = g_strdup("attach socket");
	} else {
		report = gt_snapshot_from_live_slots(pid, depth, error);
	}
	if (report)
		gt_merge_report(process, report->processes->pdata[0]);
}

static void complete_attach(struct gt_process *process, enum gt_depth depth)
{
	g_autoptr(GError) failure = NULL;
	add_report(process, depth, &failure);
	if (failure && failure->code != GT_ERROR_GONE)
		gt_process_add_decisive_gap(process, "what the instrumented runtime reports",
					    failure->message,
					    "look again, with a current graphtop");
}

/* Lists threads from /proc. All but the main one are helpers until the runtime says otherwise. */
static void add_threads_unseen(struct gt_process *process)
{
	int pid = (int)process->pid;
	g_autoptr(GArray) tids = gt_proc_numbers("%d/task", pid);
	for (unsigned i = 0; i < tids->len; i++) {
		int tid = g_array_index(tids, int, i);
		struct gt_proc_stat stat;
		if (!gt_proc_stat(pid, tid, &stat))
			continue;
		struct gt_thread *thread = gt_process_add_thread(process);
		thread->tid = tid;
		thread->name = g_strdup(stat.name);
		thread->state = g_strndup(&stat.state, 1);
		thread->role = tid == pid ? GT_ROLE_APPLICATION : GT_ROLE_HELPER;
		if (stat.state == 'R')
			thread->wait = GT_WAIT_NONE;
		else
			thread->blocked_ns = gt_proc_blocked_ns(pid, tid, stat.cpu);
	}
}

static struct gt_process *look_by_socket(struct gt_snapshot *snapshot, int pid, enum gt_depth depth,
					 GError **error)
{
	struct gt_process *process = gt_attach_identity(snapshot, pid, error);
	if (!process)
		return NULL;
	add_threads_unseen(process);
	if (process->state != GT_PROCESS_RUNNING) {
		g_autofree char *what = g_strdup_printf("the steps of process %d", pid);
		gt_process_add_decisive_gap(process, what, "a stopped process cannot answer",
					    "resume it, or read it with permission to trace");
		return process;
	}
	g_autoptr(gt_snapshot) report = gt_snapshot_from_socket(pid, depth, error);
	if (!report) {
		g_ptr_array_remove(snapshot->processes, process);
		return NULL;
	}
	process->source = g_strdup("socket");
	gt_merge_report(process, report->processes->pdata[0]);
	return process;
}

static void add_ops(GHashTable *ops, const GPtrArray *steps)
{
	gt_each(struct gt_step, step, steps)
		gt_each(struct gt_node, node, step->nodes)
			g_hash_table_add(ops, node->op);
}

static void drop_unused_kernels(struct gt_process *process)
{
	g_autoptr(GHashTable) ops = g_hash_table_new(g_str_hash, g_str_equal);
	if (!process->kernels->len)
		return;
	add_ops(ops, process->steps);
	add_ops(ops, process->failed_steps);
	add_ops(ops, process->graphs);
	for (unsigned i = process->kernels->len; i-- > 0;)
		if (!g_hash_table_contains(ops,
					   ((struct gt_kernel *)process->kernels->pdata[i])->op))
			g_ptr_array_remove_index(process->kernels, i);
}

struct gt_process *gt_snapshot_add_live_process(struct gt_snapshot *snapshot, int pid,
						const struct gt_capture_options *options,
						struct gt_proc_index *index, GError **error)
{
	g_autoptr(GError) failure = NULL;
	struct gt_process *process;
	if (options->socket_only) {
		process = look_by_socket(snapshot, pid, options->depth, &failure);
		// A process without a socket still exists, so do not report it as gone.
		if (failure && gt_proc_stat(pid, 0, &(struct gt_proc_stat){ 0 }))
			failure->code = GT_ERROR_IO;
	} else if ((process = gt_attach(snapshot, pid, options->depth, options->spare_threads,
					index, &failure))) {
		if (options->depth >= GT_DEPTH_RUNTIME)
			complete_attach(process, options->depth);
		// Only an instrumented runtime makes up for the threads that we may not stop.
		process->incomplete |= process->spared && !options->spare_threads &&
				       process->progress == GT_ABSENT;
	} else if (failure->code == GT_ERROR_DENIED && options->depth >= GT_DEPTH_RUNTIME &&
		   (process = look_by_socket(snapshot, pid, options->depth, NULL))) {
		gt_gap_add(process->gaps, "stacks, and waits outside the runtime", failure->message,
			   "remove that cause and look again");
	}
	if (!process) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	drop_unused_kernels(process);
	gt_process_annotate(process);
	return process;
}
