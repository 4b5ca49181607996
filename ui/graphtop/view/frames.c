#include "ui/graphtop/view/frames.h"

#include <inttypes.h>

#include "common/base/text.h"

static bool is_evaluation(const struct gt_frame *frame)
{
	return GT_MATCHES(frame->function, "_PyEval_EvalFrameDefault");
}

/* Adds the frames that one evaluation runs, or all that are left. */
static void add_python(GArray *merged, const struct gt_thread *thread, unsigned *next, bool all)
{
	for (const struct gt_python_frame *frame; (frame = gt_at(thread->python, *next));) {
		struct gt_merged_frame entry = { .python = frame };
		g_array_append_val(merged, entry);
		++*next;
		if (frame->entry && !all)
			break;
	}
}

GArray *gt_view_merge_frames(const struct gt_process *process, const struct gt_thread *thread)
{
	GArray *merged = g_array_new(FALSE, FALSE, sizeof(struct gt_merged_frame));
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	const char *interpreter = NULL;
	unsigned next = 0;
	for (unsigned i = 0; stack && i < stack->frames->len; i++) {
		const struct gt_frame *frame = stack->frames->pdata[i];
		struct gt_merged_frame entry = { .native = frame };
		if (is_evaluation(frame) && next < thread->python->len) {
			interpreter = frame->module;
			add_python(merged, thread, &next, false);
		} else if (!interpreter || g_strcmp0(frame->module, interpreter) != 0) {
			// Interpreter frames are kept only inside all Python code, where they show
			// the blocking call.
			g_array_append_val(merged, entry);
		}
	}
	add_python(merged, thread, &next, true);
	return merged;
}

const char *gt_thread_name(const struct gt_process *process, const struct gt_thread *thread)
{
	if (process && thread->tid == process->pid)
		return "main";
	if (thread->python_name)
		return thread->python_name;
	return thread->pool ? thread->pool : thread->name ? thread->name : "?";
}

static char *group_key_of(const struct gt_thread *thread)
{
	GString *key = g_string_new(NULL);
	g_string_printf(key, "%" PRId64 " %d %d %" PRId64, thread->stack, thread->wait,
			thread->holds_gil, thread->owner);
	if (thread->stack == GT_ABSENT)
		g_string_append_printf(key, " %d %" PRId64, thread->role,
				       thread->entry ? thread->tid : 0);
	gt_each(struct gt_python_frame, frame, thread->python)
		g_string_append_printf(key, "\n%s %s %" PRId64, frame->function, frame->file,
				       frame->line);
	return g_string_free(key, FALSE);
}

int gt_thread_rank(const struct gt_thread *thread)
{
	if (thread->role == GT_ROLE_APPLICATION || thread->python->len)
		return 0;
	if (thread->wait == GT_WAIT_WORK)
		return GT_RANK_IDLE;
	return thread->role == GT_ROLE_POOL || thread->wait == GT_WAIT_NONE || thread->stages->len
		       ? 1
		       : 2;
}

static int compare_groups(const void *a, const void *b)
{
	return gt_thread_rank((*(GPtrArray *const *)a)->pdata[0]) -
	       gt_thread_rank((*(GPtrArray *const *)b)->pdata[0]);
}

GPtrArray *gt_view_fold_threads(const struct gt_process *process)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	gt_each(struct gt_thread, thread, process->threads) {
		g_autofree char *key = group_key_of(thread);
		GPtrArray *group = g_hash_table_lookup(by_key, key);
		if (!group) {
			group = g_ptr_array_new();
			g_ptr_array_add(groups, group);
			g_hash_table_insert(by_key, g_steal_pointer(&key), group);
		}
		g_ptr_array_add(group, thread);
	}
	g_ptr_array_sort(groups, compare_groups);
	return groups;
}
