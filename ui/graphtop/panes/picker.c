/* The processes on this host that have a runtime, to choose one from. */
#include <inttypes.h>

#include "inspector/analyze/explain/words.h"
#include "ui/graphtop/panes/pane.h"
#include "ui/graphtop/view/processes.h"

static const struct gt_column columns[] = {
	{ "PID", 3, 8, .is_number = true },
	{ "TASK", 4, 24 },
	{ "DOING", 16, 48 },
	{ "COMMAND", 10, 200, .keeps_end = true },
	{ 0 },
};

static GPtrArray *rows(const struct gt_draw_context *context,
		       const struct gt_pane_settings *settings)
{
	(void)settings;
	GPtrArray *items = gt_rows_new();
	gt_each(struct gt_process, process, context->model->snapshot->processes)
		gt_rows_add(items, (struct gt_pane_item){ gt_key_of_process(process),
							  .process = process });
	return items;
}

static void cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
		  GPtrArray *out)
{
	(void)context;
	const struct gt_process *process = item->process;
	gt_lines_add(out, GT_PLAIN, "%" PRId64, process->pid);
	gt_lines_take(out, GT_BOLD, gt_view_task_cell(process));
	gt_lines_take(out, GT_PLAIN, gt_process_activity(process));
	gt_lines_add(out, GT_DIM, "%s", process->command ? process->command : "");
}

static void detail(const struct gt_draw_context *context, const struct gt_pane_item *item,
		   GPtrArray *lines)
{
	(void)context;
	gt_lines_fact(lines, "Command", item->process->command);
	gt_lines_fact(lines, "Runtime", item->process->runtime);
	gt_lines_fact(lines, "Read by", item->process->source);
	gt_each(struct gt_member, member, item->process->members) {
		g_autofree char *name = member->task ? gt_words_task(member->task, &member->task_id)
						     : g_strdup("server");
		gt_lines_fact(lines, name, member->address);
	}
	gt_each(struct gt_gap, gap, item->process->gaps)
		gt_lines_fact(lines, "Not known", gap->why);
}

const struct gt_pane gt_pane_picker = {
	"Choose a process",
	"Enter:open",
	"No process that this user can see has a known framework or an instrumented runtime "
	"loaded.",
	columns,
	.rows = rows,
	.cells = cells,
	.detail = detail,
};
