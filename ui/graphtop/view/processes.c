#include "ui/graphtop/view/processes.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"

json_t *gt_view_pid_json(const struct gt_process *process)
{
	return process->pid == GT_NO_PID ? NULL : json_integer(process->pid);
}

char *gt_view_task_cell(const struct gt_process *process)
{
	return process->task || process->loader_worker != GT_ABSENT ? gt_words_process(process)
								    : g_strdup("-");
}

json_t *gt_view_process_json(const struct gt_process *process)
{
	json_t *sources = json_array();
	g_auto(GStrv) words = g_strsplit(process->source ? process->source : "", " ", -1);
	for (char **word = words; *word; word++)
		json_array_append_new(sources, gt_json_text(*word));
	return json_pack("{so* so so* so* so* so* so}", "pid", gt_view_pid_json(process), "host",
			 gt_json_text(process->host), "task", gt_json_text(process->task),
			 "command", gt_json_text(process->command), "runtime",
			 gt_json_text(process->runtime), "python", gt_json_text(process->python),
			 "sources", sources);
}

static const struct gt_thread *longest_call(const struct gt_process *process)
{
	const struct gt_thread *longest = NULL;
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->entry && thread->role == GT_ROLE_APPLICATION &&
		    (!longest || thread->blocked_ns > longest->blocked_ns))
			longest = thread;
	return longest;
}

char *gt_process_activity(const struct gt_process *process)
{
	const struct gt_thread *call = longest_call(process);
	if (gt_process_is_stopped(process))
		return g_strdup("stopped");
	if (!gt_process_is_running(process))
		return g_strdup("cannot be read");
	const struct gt_thread *main_thread = gt_process_thread(process, process->pid);
	const struct gt_step *step = process->cluster ? gt_at(process->steps, 0) : NULL;
	const struct gt_node *exchange = step ? gt_at(step->nodes, 0) : NULL;
	if (!gt_process_runs_graphs(process) && main_thread && !call && !exchange)
		return process->spared && process->runtime ? g_strdup("running")
							   : gt_words_wait(process, main_thread);
	if (exchange && !call)
		return g_strconcat("in ", exchange->name, NULL);
	if (!call && process->spared)
		return g_strdup("running");
	if (!call)
		return g_strdup(process->steps->len ? "serving a step" : "no step");
	g_autofree char *age = gt_text_duration(MAX(MAX(call->blocked_ns, call->call_ns), 0));
	return g_strdup_printf("in %s for %s",
			       exchange ? exchange->name : gt_thread_entry_name(call), age);
}

void gt_view_list(struct gt_page *page, const struct gt_snapshot *snapshot)
{
	if (!snapshot->processes->len) {
		gt_page_line(page, GT_PLAIN,
			     "No process that this user can see has a known framework or an "
			     "instrumented "
			     "runtime loaded.");
		return;
	}
	g_autoptr(GPtrArray) rows = gt_page_rows_new();
	g_ptr_array_add(rows, GT_ROW(g_strdup("PID"), g_strdup("TASK"), g_strdup("DOING"),
				     g_strdup("COMMAND")));
	gt_each(struct gt_process, process, snapshot->processes)
		g_ptr_array_add(rows,
				GT_ROW(g_strdup_printf("%" PRId64, process->pid),
				       gt_view_task_cell(process), gt_process_activity(process),
				       g_strdup(process->command)));
	gt_page_table(page, "", rows);
	g_autoptr(GPtrArray) gaps = gt_snapshot_gaps(snapshot);
	gt_report_gaps(page, gaps, gaps->len);
}

json_t *gt_view_list_json(const struct gt_snapshot *snapshot)
{
	g_autoptr(GPtrArray) gaps = gt_snapshot_gaps(snapshot);
	json_t *json = gt_report_json("graphtop-list", NULL, gaps), *processes = json_array();
	gt_each(struct gt_process, process, snapshot->processes) {
		json_t *entry = gt_view_process_json(process);
		g_autofree char *activity = gt_process_activity(process);
		gt_json_put(entry, "doing", gt_json_text(activity));
		json_array_append_new(processes, entry);
	}
	gt_json_put(json, "processes", processes);
	return json;
}
