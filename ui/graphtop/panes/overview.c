/* One row per process, and below them the diagnosis. */
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/words.h"
#include "ui/graphtop/panes/pane.h"
#include "ui/graphtop/view/processes.h"
#include "ui/graphtop/view/vertex.h"

enum {
	FOLDED_FROM = 4
};

enum {
	IS_GROUP = 1 << 0,
	IS_ODD = 1 << 1,
	IS_UNREAD = 1 << 2, /**< The task was not read, so it may well be running. */
};

static const struct gt_column columns[] = {
	{ "TASK", 8, 28 },
	{ "PID", 3, 8, .is_number = true },
	{ "HOST", 4, 24, .from_width = 110 },
	{ "STATE", 9, 12 },
	{ "STEPS/S", 7, GT_RATE_SAMPLES + 6, .is_number = true, .keeps_end = true },
	{ "CPU", 4, 5, .from_width = 70, .is_number = true },
	{ "OLDEST", 6, 12, .is_number = true },
	{ "FAULT", 8, 8 },
	{ "SOURCE", 6, 16, .from_width = 100 },
	{ "COMMAND", 10, 200, .from_width = 130, .keeps_end = true },
	{ 0 },
};

/* The row of a task that has no process carries the task in `more`. */
static struct gt_group_task task_of(const struct gt_pane_item *item)
{
	const struct gt_process *process = item->process;
	return process ? (struct gt_group_task){ process, process->task,
						 .task_id = process->task_id }
		       : *(const struct gt_group_task *)item->more;
}

static const struct gt_group_task *find_task(const struct gt_diagnosis *diagnosis, const char *name)
{
	gt_each(struct gt_group, group, diagnosis->groups)
		gt_each(struct gt_group_task, task, group->tasks)
			if (name && g_strcmp0(task->task, name) == 0)
				return task;
	return NULL;
}

static int compare_processes(const void *a, const void *b)
{
	const struct gt_pane_item *left = *(struct gt_pane_item *const *)a,
				  *right = *(struct gt_pane_item *const *)b;
	const char *left_task = task_of(left).task, *right_task = task_of(right).task;
	return left_task && right_task ? strverscmp(left_task, right_task)
				       : !left_task - !right_task;
}

static uint64_t key_of_group(const struct gt_group *group)
{
	const char *parts[] = { group->job, group->verb, group->rest, group->place };
	uint64_t key = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		key = gt_key_mix(key, g_str_hash(parts[i] ? parts[i] : ""));
	return key;
}

static void add_task_row(GPtrArray *items, const struct gt_group *group,
			 const struct gt_group_task *task, unsigned depth)
{
	uint64_t key = task->process ? gt_key_of_process(task->process) : g_str_hash(task->task);
	gt_rows_add(items, (struct gt_pane_item){ key, task->process, .more = task, .depth = depth,
						  .flags = (group->is_odd ? IS_ODD : 0) |
							   (group->is_unread ? IS_UNREAD : 0) });
}

/* Processes that behave alike share a row, which opens to list them. */
static GPtrArray *folded_rows(const struct gt_diagnosis *diagnosis,
			      const struct gt_pane_settings *settings)
{
	GPtrArray *items = gt_rows_new();
	gt_each(struct gt_group, group, diagnosis->groups) {
		const struct gt_group_task *first = group->tasks->pdata[0];
		uint64_t key = key_of_group(group);
		bool folds = group->tasks->len >= FOLDED_FROM;
		bool is_open =
			!folds || g_hash_table_contains(settings->toggled, GSIZE_TO_POINTER(key));
		if (folds)
			gt_rows_add(items,
				    (struct gt_pane_item){ key, first->process, .more = group,
							   .flags = IS_GROUP | GT_ROW_FOLDS |
								    (is_open ? GT_ROW_IS_OPEN : 0) |
								    (group->is_odd ? IS_ODD : 0) });
		for (unsigned i = 0; is_open && i < group->tasks->len; i++)
			add_task_row(items, group, group->tasks->pdata[i], folds);
	}
	return items;
}

static GPtrArray *rows(const struct gt_draw_context *context,
		       const struct gt_pane_settings *settings)
{
	if (gt_diagnosis_shows_groups(context->model->diagnosis))
		return folded_rows(context->model->diagnosis, settings);
	GPtrArray *items = gt_rows_new();
	const struct gt_stall *stall = gt_at(context->model->diagnosis->stalls, 0);
	const struct gt_process *first = stall ? stall->process : NULL;
	gt_each(struct gt_process, process, context->model->snapshot->processes)
		if (!first && !gt_process_is_beside_job(context->model->diagnosis->roles, process))
			first = process;
	gt_each(struct gt_process, process, context->model->snapshot->processes)
		if (process == first ||
		    !gt_process_is_beside_job(context->model->diagnosis->roles, process) ||
		    gt_view_is_blamed(context->model->diagnosis, process->pid, process->task))
			gt_rows_add(items,
				    (struct gt_pane_item){
					    gt_key_of_process(process), process,
					    .flags = first == process ? GT_ROW_COMES_FIRST : 0 });
	// A suspect task that has no process needs a row too.
	const struct gt_finding *cause = gt_at(context->model->diagnosis->findings, 0);
	for (unsigned i = 0; cause && i < cause->suspects->len; i++) {
		const struct gt_suspect *suspect = cause->suspects->pdata[i];
		if (find_task(context->model->diagnosis, suspect->task) &&
		    suspect->pid == GT_ABSENT && suspect->task)
			gt_rows_add(items, (struct gt_pane_item){
						   g_str_hash(suspect->task),
						   .more = find_task(context->model->diagnosis,
								     suspect->task) });
	}
	g_ptr_array_sort(items, compare_processes);
	return items;
}

static const struct gt_process_rates *rates_of(const struct gt_draw_context *context,
					       const struct gt_process *process)
{
	for (unsigned i = 0; i < context->rates->len; i++)
		if (g_array_index(context->rates, struct gt_process_rates, i).pid == process->pid)
			return &g_array_index(context->rates, struct gt_process_rates, i);
	return NULL;
}

static bool is_failing(const struct gt_view_model *model, const struct gt_process *process)
{
	gt_each(struct gt_explained_incident, error, model->errors)
		if (error->is_current && error->incident->process == process)
			return true;
	return false;
}

static bool is_computing(const struct gt_process *process)
{
	const struct gt_thread *main_thread = gt_process_thread(process, process->pid);
	return main_thread && gt_thread_is_computing(process, main_thread);
}

static void add_state(const struct gt_draw_context *context, const struct gt_process *process,
		      GPtrArray *cells)
{
	const struct gt_diagnosis *diagnosis = context->model->diagnosis;
	const struct gt_process_rates *rates = rates_of(context, process);
	bool is_stalled = false;
	gt_each(struct gt_stall, stall, diagnosis->stalls)
		is_stalled |= stall->process == process;
	if ((rates && rates->has_exited) || process->state == GT_PROCESS_EXITED)
		gt_lines_add(cells, GT_RED, "exited");
	else if (!gt_process_is_running(process))
		gt_lines_add(cells, GT_RED,
			     gt_process_is_stopped(process) ? "stopped" : "unreadable");
	else if (is_stalled && diagnosis->verdict == GT_VERDICT_HUNG)
		gt_lines_add(cells, GT_RED, "hung");
	else if (is_failing(context->model, process))
		gt_lines_add(cells, GT_RED, "failing");
	else if (gt_process_is_finishing_steps(process, true))
		gt_lines_add(cells, GT_GREEN, "stepping");
	else if (gt_process_has_call(process))
		gt_lines_add(cells, GT_YELLOW,
			     diagnosis->verdict == GT_VERDICT_BUSY ? "busy" : "in a step");
	else if (process->runtime && !gt_process_runs_graphs(process))
		gt_lines_add(cells, GT_PLAIN, is_computing(process) ? "computing" : "waiting");
	else
		gt_lines_add(cells, GT_PLAIN,
			     process->steps->len || (rates && rates->rate_count &&
						     rates->step_rates[rates->rate_count - 1] > 0)
				     ? "serving"
				     : "no step");
}

static void add_rate(const struct gt_draw_context *context, const struct gt_process_rates *rates,
		     GPtrArray *cells)
{
	gt_lines_add(cells, GT_DIM, "%s", rates && rates->rate_count ? "" : "-");
	if (!rates || !rates->rate_count)
		return;
	double highest = 0, latest = rates->step_rates[rates->rate_count - 1];
	// The full block would run into the row above.
	int top_level = G_N_ELEMENTS(context->glyphs->levels) - 2;
	for (unsigned i = 0; i < rates->rate_count; i++)
		highest = MAX(highest, rates->step_rates[i]);
	// Room for the samples to come keeps the columns from shifting.
	gt_lines_put(cells, GT_PLAIN, "%*s", (int)(GT_RATE_SAMPLES - rates->rate_count), "");
	for (unsigned i = 0; i < rates->rate_count; i++) {
		int level =
			rates->step_rates[i] > 0
				? MAX(1, (int)(rates->step_rates[i] / highest * top_level + 0.5))
				: 0;
		gt_lines_put(cells, level ? GT_GREEN : GT_DIM, "%s",
			     context->glyphs->levels[level]);
	}
	gt_lines_put(cells, GT_PLAIN, " %5.*f", latest > 0 && latest < 100, latest);
}

static int64_t oldest_step_ns(const struct gt_view_model *model, const struct gt_process *process)
{
	int64_t oldest = GT_ABSENT;
	gt_each(struct gt_step, step, process->steps)
		oldest = MAX(oldest, gt_step_age(model, process, step));
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->entry)
			oldest = MAX(oldest, MAX(thread->call_ns, thread->blocked_ns));
	return oldest;
}

static const char *fault_of(const struct gt_draw_context *context, const struct gt_pane_item *item,
			    const struct gt_group_task *task)
{
	if (gt_view_is_blamed(context->model->diagnosis,
			      task->process ? task->process->pid : GT_ABSENT, task->task))
		return "TO BLAME";
	return item->flags & IS_ODD ? "odd" : "";
}

static void add_bare_cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
			   const struct gt_group_task *task, const char *state, GPtrArray *out)
{
	for (int i = 1; columns[i].title; i++)
		if (g_str_equal(columns[i].title, "STATE") && task->process)
			add_state(context, task->process, out);
		else
			gt_lines_add(out, GT_RED, "%s",
				     g_str_equal(columns[i].title, "STATE") ? state
				     : g_str_equal(columns[i].title, "FAULT")
					     ? fault_of(context, item, task)
					     : "");
}

static void cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
		  GPtrArray *out)
{
	const struct gt_process *process = item->process;
	if (item->flags & IS_GROUP) {
		const struct gt_group *group = item->more;
		g_autofree char *who = gt_group_who(group);
		gt_lines_add(out, GT_BOLD, "%s %s",
			     item->flags & GT_ROW_IS_OPEN ? context->glyphs->open
							  : context->glyphs->closed,
			     who);
		add_bare_cells(context, item, group->tasks->pdata[0],
			       group->is_unread ? "not read" : "absent", out);
		return;
	}
	struct gt_group_task task = task_of(item);
	g_autofree char *name =
		process ? gt_view_task_cell(process) : gt_words_task(task.task, &task.task_id);
	gt_lines_add(out, GT_BOLD, "%*s%s", 2 * (int)item->depth, "", name);
	if (!process) {
		add_bare_cells(context, item, &task,
			       item->flags & IS_UNREAD ? "not read" : "absent", out);
		return;
	}
	const struct gt_process_rates *rates = rates_of(context, process);
	gt_lines_add(out, GT_PLAIN, "%" PRId64, process->pid);
	gt_lines_add(out, GT_PLAIN, "%s", process->host);
	add_state(context, process, out);
	add_rate(context, rates, out);
	gt_lines_take(out, GT_PLAIN,
		      rates && rates->cpu_percent >= 0
			      ? g_strdup_printf("%.0f%%", rates->cpu_percent)
			      : g_strdup("-"));
	gt_lines_take(out, GT_PLAIN, gt_cell_age(context, oldest_step_ns(context->model, process)));
	gt_lines_add(out, GT_RED, "%s", fault_of(context, item, &task));
	gt_lines_add(out, GT_DIM, "%s", process->source ? process->source : "-");
	gt_lines_add(out, GT_DIM, "%s", process->command ? process->command : "");
}

static void add_chain(const struct gt_draw_context *context, const struct gt_chain *chain,
		      GPtrArray *lines)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(g_free);
	int name_width = 0, subject_width = 0, text_width = 0;
	gt_each(struct gt_link, link, chain->links) {
		g_ptr_array_add(names, context->model->snapshot->processes->len > 1
					       ? gt_link_owner(link)
					       : g_strdup(""));
		g_ptr_array_add(subjects, gt_link_subject(link));
		name_width = MAX(name_width, (int)strlen(names->pdata[names->len - 1]));
		subject_width = MAX(subject_width, (int)strlen(subjects->pdata[subjects->len - 1]));
		text_width = MAX(text_width, (int)strlen(link->text));
	}
	int indent = 2 + name_width + (name_width ? 2 : 0);
	bool aligns = indent + subject_width + 2 + text_width <= context->detail_width;
	for (unsigned i = 0; i < chain->links->len; i++) {
		const struct gt_link *link = chain->links->pdata[i];
		const char *subject = subjects->pdata[i];
		bool is_in_cycle = chain->cycle_start != GT_ABSENT && i >= chain->cycle_start;
		gt_lines_add(lines, GT_RED, "%s ", is_in_cycle ? context->glyphs->cycle : " ");
		gt_lines_put(lines, GT_DIM, "%-*s", indent - 2, (char *)names->pdata[i]);
		gt_lines_put(lines, GT_BOLD, "%-*s  ", aligns ? subject_width : 0, subject);
		if (indent + (int)(strlen(subject) + 2 + strlen(link->text)) >
		    context->detail_width)
			gt_lines_add(lines, GT_PLAIN, "%*s", indent + 2, "");
		gt_lines_put(lines, GT_PLAIN, "%s", link->text);
	}
	if (chain->cycle_start != GT_ABSENT)
		gt_lines_add(lines, GT_RED, "%s which closes the cycle", context->glyphs->cycle);
}

static void add_stall(const struct gt_draw_context *context, unsigned index, GPtrArray *lines)
{
	const struct gt_stall *stall = context->model->diagnosis->stalls->pdata[index];
	const struct gt_thread *thread = stall->user;
	g_autofree char *caller = thread ? gt_view_caller_name(stall->process, thread)
					 : g_strdup("a caller elsewhere");
	g_autofree char *step = gt_words_step(gt_stall_step(stall));
	const struct gt_step *timed = gt_stall_timed_step(stall);
	gt_lines_heading(lines, "%s", caller);
	if (gt_stall_call(stall))
		gt_lines_put(lines, GT_PLAIN, " > %s", gt_stall_call(stall));
	if (gt_stall_step(stall) && context->detail_width >= 100)
		gt_lines_put(lines, GT_DIM, ", %s", step);
	if (timed) {
		g_autofree char *usual = gt_cell_age(NULL, timed->usual_ns);
		gt_lines_put(lines, GT_DIM, ", usually %s", usual);
	}
	add_chain(context, context->model->chains->pdata[index], lines);
}

/* Shows the selected process's stall, or else the first stall. The Stalls pane shows the others. */
static void detail(const struct gt_draw_context *context, const struct gt_pane_item *item,
		   GPtrArray *lines)
{
	const struct gt_diagnosis *diagnosis = context->model->diagnosis;
	g_autofree char *contrast = gt_groups_contrast(diagnosis->groups);
	if (contrast)
		gt_lines_heading(lines, "%s", contrast);
	if (item->flags & IS_GROUP) {
		g_autofree char *who = gt_group_who(item->more),
				*doing = gt_group_doing(item->more);
		gt_lines_add(lines, GT_PLAIN, "%s %s.", who, doing);
	}
	unsigned shown = 0;
	for (unsigned i = diagnosis->stalls->len; i-- > 0;)
		if (((struct gt_stall *)diagnosis->stalls->pdata[i])->process == item->process)
			shown = i;
	if (diagnosis->stalls->len)
		add_stall(context, shown, lines);
	gt_each(struct gt_finding, finding, diagnosis->findings)
		gt_detail_finding(finding, !g_str_equal(finding->summary, diagnosis->summary),
				  lines);
	gt_each(struct gt_gap, gap, diagnosis->gaps) {
		gt_lines_heading(lines, "Not known: ");
		gt_lines_put(lines, GT_PLAIN, "%s: %s", gap->what, gap->why);
		gt_lines_add(lines, GT_DIM, "  To find out: %s", gap->remedy);
	}
	if (!item->process || item->flags & IS_GROUP)
		return;
	g_autofree char *name = gt_words_process_and_pid(item->process);
	gt_lines_heading(lines, "%s", name);
	gt_lines_fact(lines, "Command", item->process->command);
	gt_lines_fact(lines, "Runtime", item->process->runtime);
	gt_lines_fact(lines, "Python", item->process->python);
	gt_lines_fact(lines, "Read by", item->process->source);
	gt_lines_fact(lines, "No socket", item->process->no_socket);
	if (gt_process_runs_graphs(item->process) && item->process->progress == GT_ABSENT)
		gt_lines_fact(lines, "Rates", "need a job that `graphtop run` has started");
}

static enum gt_pane_id follow(const struct gt_draw_context *context,
			      const struct gt_pane_item *item, struct gt_pane_item *wanted)
{
	*wanted = (struct gt_pane_item){ .process = item->process };
	if (item->flags & IS_GROUP)
		return GT_PANES;
	if (!item->process)
		return GT_STALLS;
	if (is_failing(context->model, item->process))
		return GT_HISTORY;
	gt_each(struct gt_stall, stall, context->model->diagnosis->all_stalls)
		if (stall->process == item->process && stall->needs_runtime)
			return GT_STALLS;
	*wanted = gt_pane_item_thread(context->model, item);
	return GT_THREADS;
}

const struct gt_pane gt_pane_overview = {
	"Overview",   "Enter:open t:thread", "There is no process.", columns,
	.rows = rows, .cells = cells,	     .detail = detail,	     .follow = follow,
};
