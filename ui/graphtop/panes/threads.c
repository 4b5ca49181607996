/* The threads, with similar ones folded, and one thread's merged Python and native stack. */
#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/model/python_waits.h"
#include "ui/graphtop/panes/pane.h"
#include "ui/graphtop/view/frames.h"
#include "ui/graphtop/view/vertex.h"

static const struct gt_column columns[] = {
	{ "PROCESS", 7, 16 }, { "THREAD", 12, 28 },
	{ "WAIT", 6, 12 },    { "FOR", 4, 10, .from_width = 60, .is_number = true },
	{ "WHERE", 12, 300 }, { 0 },
};

static struct gt_pane_item item_of(const struct gt_process *process, const struct gt_thread *thread)
{
	return (struct gt_pane_item){ gt_key_mix(gt_key_of_process(process), (uint64_t)thread->tid),
				      process, .thread = thread, .age_ns = thread->blocked_ns,
				      .index = 1 };
}

static void add_group(GPtrArray *items, const struct gt_pane_settings *settings,
		      const struct gt_process *process, const GPtrArray *group)
{
	struct gt_pane_item *row = gt_rows_add(items, item_of(process, group->pdata[0]));
	if (group->len == 1)
		return;
	row->more = group;
	row->index = group->len;
	row->flags = GT_ROW_FOLDS;
	gt_each(struct gt_thread, thread, group)
		row->age_ns = MIN(row->age_ns, thread->blocked_ns);
	if (!g_hash_table_contains(settings->toggled, GSIZE_TO_POINTER(row->key)))
		return;
	row->flags |= GT_ROW_IS_OPEN;
	gt_each(struct gt_thread, thread, group) {
		struct gt_pane_item *member = gt_rows_add(items, item_of(process, thread));
		member->key = gt_key_mix(member->key, 1); // The group's row has the unmixed key.
		member->depth = 1;
	}
}

static GPtrArray *rows(const struct gt_draw_context *context,
		       const struct gt_pane_settings *settings)
{
	GPtrArray *items = gt_rows_new();
	const struct gt_stall *first = gt_at(context->model->diagnosis->stalls, 0);
	// List the interesting threads of all processes before any background threads.
	for (int rank = 0; rank <= GT_RANK_IDLE; rank++)
		gt_each(struct gt_process, process, context->model->snapshot->processes)
			gt_each(GPtrArray, group,
				(GPtrArray *)g_hash_table_lookup(context->model->thread_groups,
								 process))
				if (gt_thread_rank(group->pdata[0]) == rank)
					add_group(items, settings, process, group);
	gt_each(struct gt_pane_item, item, items)
		item->flags |= first && item->thread == first->thread ? GT_ROW_COMES_FIRST : 0;
	return items;
}

static char *whereabouts(const struct gt_pane_item *item)
{
	const struct gt_thread *thread = item->thread;
	if (thread->entry) {
		g_autofree char *caller = gt_view_caller_name(item->process, thread);
		return g_strdup_printf("%s > %s", caller, gt_thread_entry_name(thread));
	}
	if (thread->wait == GT_WAIT_WORK)
		return g_strdup("has nothing to do");
	const char *function = gt_thread_user_function(item->process, thread, false);
	if (gt_thread_is_in_python(item->process, thread))
		return gt_view_caller_name(item->process, thread);
	return g_strdup(function ? function : "");
}

static void cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
		  GPtrArray *out)
{
	const struct gt_thread *thread = item->thread;
	bool is_background = gt_thread_rank(thread) > 1;
	const char *fold =
		item->flags & GT_ROW_IS_OPEN ? context->glyphs->open : context->glyphs->closed;
	gt_lines_take(out, GT_DIM, gt_words_process(item->process));
	if (item->flags & GT_ROW_FOLDS)
		gt_lines_add(out, is_background ? GT_DIM : GT_PLAIN, "%s %u x %s", fold,
			     item->index, gt_thread_name(item->process, thread));
	else
		gt_lines_add(out, is_background ? GT_DIM : GT_BOLD, "%*s%" PRId64 " %s",
			     2 + 2 * (int)item->depth, "", thread->tid,
			     gt_thread_name(item->process, thread));
	gt_lines_add(out,
		     thread->wait == GT_WAIT_NONE ? GT_GREEN
		     : is_background		  ? GT_DIM
						  : GT_PLAIN,
		     "%s",
		     thread->wait == GT_WAIT_NONE ? "running" : gt_wait_kind_name(thread->wait));
	// A thread that keeps waking has not stayed blocked, so its age does not keep counting.
	gt_lines_take(out, is_background ? GT_DIM : GT_PLAIN,
		      gt_cell_age(thread->wakeups > 0 ? NULL : context, item->age_ns));
	gt_lines_take(out, is_background ? GT_DIM : GT_PLAIN, whereabouts(item));
}

static void add_frame(const struct gt_merged_frame *frame, GPtrArray *lines)
{
	if (frame->python) {
		gt_lines_add(lines,
			     gt_python_file_is_library(frame->python->file) ? GT_PLAIN : GT_GREEN,
			     "py  %s", frame->python->function);
		gt_lines_put(lines, GT_DIM, "  %s:%" PRId64, gt_text_basename(frame->python->file),
			     frame->python->line);
	} else if (frame->native->function) {
		gt_lines_add(lines,
			     frame->native->facts.kinds & GT_FRAME_SYSTEM ? GT_DIM : GT_PLAIN,
			     "    %s", frame->native->function);
	} else {
		gt_lines_add(lines, GT_DIM, "    %s+0x%" PRIx64,
			     frame->native->module ? frame->native->module : "?",
			     frame->native->offset);
	}
}

void gt_detail_stack(const struct gt_draw_context *context, const struct gt_pane_item *item,
		     GPtrArray *lines)
{
	const struct gt_thread *thread = item->thread;
	const struct gt_stack *stack = gt_at(item->process->stacks, thread->stack);
	struct gt_pane_item node = gt_pane_item_node(context->model, item);
	g_autofree char *process = gt_words_process(item->process);
	g_autoptr(GArray) frames = gt_view_merge_frames(item->process, thread);
	gt_lines_heading(lines, "Thread %" PRId64 " (%s) of %s", thread->tid,
			 gt_thread_name(item->process, thread), process);
	if (item->more)
		gt_lines_put(lines, GT_PLAIN, ", and %u with the same stack", item->index - 1);
	if (thread->holds_gil)
		gt_lines_put(lines, GT_YELLOW, ", holds the GIL");
	if (thread->owner != GT_ABSENT)
		gt_lines_put(lines, GT_YELLOW, ", waits for thread %" PRId64, thread->owner);
	if (node.node)
		gt_lines_add(lines, GT_YELLOW, "%s node %s",
			     node.node->tid == thread->tid ? "Runs" : "Waits for", node.node->name);
	for (unsigned i = 0; i < frames->len; i++)
		add_frame(&g_array_index(frames, struct gt_merged_frame, i), lines);
	if (!item->process->stacks->len)
		gt_lines_add(lines, GT_DIM, "Stacks take permission to trace a live process.");
	else if (!stack || stack->cut)
		gt_lines_add(lines, GT_DIM,
			     item->process->spared
				     ? "Taking this stack stops the thread for an instant: press r."
				     : "    (cannot unwind further)");
}

static enum gt_pane_id follow(const struct gt_draw_context *context,
			      const struct gt_pane_item *item, struct gt_pane_item *wanted)
{
	*wanted = item->flags & GT_ROW_FOLDS ? (struct gt_pane_item){ 0 }
					     : gt_pane_item_node(context->model, item);
	return wanted->node ? GT_NODES : GT_PANES;
}

static bool is(const struct gt_pane_item *item, const struct gt_pane_item *wanted)
{
	if (item->more)
		return gt_contains((GPtrArray *)item->more, wanted->thread);
	return item->thread == wanted->thread;
}

const struct gt_pane gt_pane_threads = {
	"Threads",	"h/l:fold t:node r:stacks", "No thread is known.", columns,  .rows = rows,
	.cells = cells, .detail = gt_detail_stack,  .follow = follow,	   .is = is,
};
