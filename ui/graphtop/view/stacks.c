#include "ui/graphtop/view/stacks.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "ui/graphtop/view/frames.h"
#include "ui/graphtop/view/processes.h"

enum {
	MOST_NAMED = 4
};

static bool is_cut(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	return !stack || stack->cut;
}

static void put_state(struct gt_page *page, const struct gt_process *process,
		      const struct gt_thread *thread, int64_t blocked_ns)
{
	const struct gt_thread *owner = gt_process_thread(process, thread->owner);
	if (thread->syscall)
		gt_page_put(page, GT_PLAIN, ": in %s", thread->syscall);
	else
		gt_page_put(page, GT_PLAIN, ": %s",
			    thread->wait == GT_WAIT_NONE ? "running" : "blocked");
	if (thread->wait_name)
		gt_page_put(page, GT_PLAIN, " on %s", thread->wait_name);
	if (blocked_ns != GT_ABSENT) {
		g_autofree char *age = gt_text_duration(blocked_ns);
		gt_page_put(page, GT_PLAIN, " for %s", age);
	}
	if (thread->wait == GT_WAIT_GIL)
		gt_page_put(page, GT_YELLOW, ", wants the GIL");
	if (owner)
		gt_page_put(page, GT_YELLOW, ", waits for thread %" PRId64, owner->tid);
	if (thread->holds_gil)
		gt_page_put(page, GT_YELLOW, ", holds the GIL");
}

static void put_heading(struct gt_page *page, const struct gt_process *process,
			const GPtrArray *group)
{
	g_autoptr(GPtrArray) tids = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	int64_t blocked_ns = INT64_MAX;
	gt_each(struct gt_thread, thread, group) {
		g_ptr_array_add(tids, g_strdup_printf("%" PRId64, thread->tid));
		if (names->len <= MOST_NAMED || thread->pool)
			gt_text_add_once(names, gt_thread_name(process, thread));
		blocked_ns = MIN(blocked_ns, thread->blocked_ns);
	}
	g_autofree char *tid_list = gt_text_list(tids, MOST_NAMED);
	g_autofree char *name_list = gt_text_list(names, MOST_NAMED);
	gt_page_put(page, GT_BOLD, "%s %s (%s)", group->len > 1 ? "Threads" : "Thread", tid_list,
		    name_list);
	put_state(page, process, group->pdata[0], blocked_ns);
	gt_page_end_line(page);
}

static void put_frame(struct gt_page *page, const struct gt_merged_frame *frame)
{
	if (frame->python) {
		gt_page_put(page, GT_GREEN, "  py  %s", frame->python->function);
		gt_page_put(page, GT_PLAIN, "  %s:%" PRId64, frame->python->file,
			    frame->python->line);
	} else if (frame->native->function) {
		gt_page_put(page, GT_PLAIN, "      %s", frame->native->function);
	} else if (!frame->native->offset) {
		gt_page_put(page, GT_DIM, "      %s",
			    frame->native->module ? frame->native->module : "?");
	} else {
		gt_page_put(page, GT_DIM, "      %s+0x%" PRIx64,
			    frame->native->module ? frame->native->module : "?",
			    frame->native->offset);
	}
	if (frame->native && frame->native->inferred)
		gt_page_put(page, GT_DIM, "  (found by searching the stack)");
	gt_page_end_line(page);
}

void gt_view_process_stacks(struct gt_page *page, const struct gt_process *process)
{
	g_autoptr(GPtrArray) groups = gt_view_fold_threads(process);
	g_autofree char *name = gt_words_process_and_pid(process);
	gt_page_put(page, GT_BOLD, "%s: %u threads, %u different", name, process->threads->len,
		    groups->len);
	gt_page_line(page, GT_PLAIN, "  %s", process->command ? process->command : "");
	gt_each(GPtrArray, group, groups) {
		g_autoptr(GArray) frames = gt_view_merge_frames(process, group->pdata[0]);
		gt_page_end_line(page);
		put_heading(page, process, group);
		for (unsigned i = 0; i < frames->len; i++)
			put_frame(page, &g_array_index(frames, struct gt_merged_frame, i));
		if (is_cut(process, group->pdata[0]))
			gt_page_line(page, GT_YELLOW, "      (cannot unwind further)");
	}
}

void gt_view_stacks(struct gt_page *page, const struct gt_snapshot *snapshot)
{
	gt_each(struct gt_process, process, snapshot->processes) {
		if (page->text->len)
			gt_page_end_line(page);
		gt_view_process_stacks(page, process);
	}
	g_autoptr(GPtrArray) gaps = gt_snapshot_gaps(snapshot);
	gt_report_gaps(page, gaps, gaps->len);
}

static json_t *frame_json(const struct gt_merged_frame *frame)
{
	if (frame->python)
		return json_pack("{so so so*}", "function", gt_json_text(frame->python->function),
				 "file", gt_json_text(frame->python->file), "line",
				 gt_json_number(frame->python->line));
	return json_pack("{so* so* so* so*}", "function", gt_json_text(frame->native->function),
			 "inferred", frame->native->inferred ? json_true() : NULL, "module",
			 gt_json_text(frame->native->module), "offset",
			 gt_json_hex(frame->native->offset));
}

static json_t *group_json(const struct gt_process *process, const GPtrArray *group)
{
	json_t *threads = json_array(), *frames = json_array();
	gt_each(struct gt_thread, thread, group)
		json_array_append_new(
			threads,
			json_pack("{sI so so* ss so* so* sb}", "tid", (json_int_t)thread->tid,
				  "name", gt_json_text(gt_thread_name(NULL, thread)), "syscall",
				  gt_json_text(thread->syscall), "wait",
				  gt_wait_kind_name(thread->wait), "owner",
				  gt_json_number(thread->owner), "blocked_ms",
				  thread->blocked_ns < 0
					  ? NULL
					  : json_integer(thread->blocked_ns / GT_MILLISECOND),
				  "holds_gil", thread->holds_gil));
	g_autoptr(GArray) merged = gt_view_merge_frames(process, group->pdata[0]);
	for (unsigned i = 0; i < merged->len; i++)
		json_array_append_new(
			frames, frame_json(&g_array_index(merged, struct gt_merged_frame, i)));
	return json_pack("{so so sb}", "threads", threads, "frames", frames, "cut",
			 is_cut(process, group->pdata[0]));
}

json_t *gt_view_process_stacks_json(const struct gt_process *process)
{
	json_t *stacks = json_array();
	g_autoptr(GPtrArray) groups = gt_view_fold_threads(process);
	gt_each(GPtrArray, group, groups)
		json_array_append_new(stacks, group_json(process, group));
	return stacks;
}

json_t *gt_view_stacks_json(const struct gt_snapshot *snapshot)
{
	g_autoptr(GPtrArray) gaps = gt_snapshot_gaps(snapshot);
	json_t *json = gt_report_json("graphtop-stacks", NULL, gaps), *processes = json_array();
	gt_each(struct gt_process, process, snapshot->processes) {
		json_t *entry = gt_view_process_json(process);
		gt_json_put(entry, "stacks", gt_view_process_stacks_json(process));
		json_array_append_new(processes, entry);
	}
	gt_json_put(json, "processes", processes);
	return json;
}

void gt_view_add_stacks(struct gt_page *page, const struct gt_snapshot *snapshot)
{
	gt_each(struct gt_process, process, snapshot->processes)
		if (process->stacks->len) {
			gt_page_end_line(page);
			gt_view_process_stacks(page, process);
		}
}

void gt_view_add_stacks_json(json_t *report, const struct gt_snapshot *snapshot)
{
	for (unsigned i = 0; i < snapshot->processes->len; i++)
		gt_json_put(json_array_get(json_object_get(report, "processes"), i), "stacks",
			    gt_view_process_stacks_json(snapshot->processes->pdata[i]));
}
