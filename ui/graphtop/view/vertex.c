#include "ui/graphtop/view/vertex.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/words.h"

char *gt_view_caller_name(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_python_frame *frame = gt_at(thread->python, gt_thread_user_frame(thread));
	const char *function = gt_thread_user_function(process, thread, true);
	g_autofree char *location = frame ? gt_python_frame_location(frame) : NULL;
	if (frame)
		return g_strconcat(frame->function, " ", location, NULL);
	return function ? g_strdup(function) : gt_words_thread(process, thread);
}

static char *step_title(const struct gt_step *step)
{
	g_autofree char *name = step->id ? gt_words_step(step->id) : g_strdup("a step");
	return step->label ? g_strdup_printf("%s (%s)", name, step->label) : g_steal_pointer(&name);
}

char *gt_vertex_title(const struct gt_vertex *vertex)
{
	switch (vertex->kind) {
	case GT_VERTEX_CALL:
		return gt_view_caller_name(vertex->process, vertex->thread);
	case GT_VERTEX_THREAD:
		return gt_words_thread(vertex->process, vertex->thread);
	case GT_VERTEX_STEP:
		return step_title(vertex->step);
	case GT_VERTEX_NODE:
		return g_strdup(vertex->node->name);
	case GT_VERTEX_SUPPLY:
	case GT_VERTEX_SPACE:
		return gt_words_resource(vertex);
	case GT_VERTEX_POOL:
		return g_strdup("the step");
	case GT_VERTEX_PROCESS:
		return gt_words_process_and_pid(vertex->process);
	default:
		return gt_words_peer(vertex);
	}
}

static const char *process_remark(const struct gt_process *process)
{
	if (gt_process_is_stopped(process))
		return "is stopped";
	if (!gt_process_is_running(process))
		return process->state == GT_PROCESS_EXITED ? "has exited" : "cannot be read";
	if (gt_process_is_finishing_steps(process, true))
		return "runs other steps";
	return gt_process_has_call(process) ? "is in a step of its own" : "runs no step";
}

char *gt_vertex_remark(const struct gt_vertex *vertex)
{
	const struct gt_vertex *next = vertex->next ? gt_at(vertex->next, 0) : NULL;
	switch (vertex->kind) {
	case GT_VERTEX_CALL:
		return g_strconcat("in ", gt_thread_entry_name(vertex->thread), NULL);
	case GT_VERTEX_NODE:
		return next && (next->resource || next->kind == GT_VERTEX_THREAD)
			       ? g_strdup(vertex->node->op)
			       : gt_chain_describe(vertex);
	case GT_VERTEX_THREAD:
	case GT_VERTEX_POOL:
		return gt_chain_describe(vertex);
	case GT_VERTEX_PROCESS:
		return g_strdup(process_remark(vertex->process));
	case GT_VERTEX_UNREAD:
		return g_strdup(vertex->is_absent ? "is not running" : "was not read");
	default:
		return g_strdup("");
	}
}

bool gt_view_is_blamed(const struct gt_diagnosis *diagnosis, int64_t pid, const char *task)
{
	gt_each(struct gt_finding, finding, diagnosis->findings)
		gt_each(struct gt_suspect, suspect, finding->suspects)
			if (finding->severity == GT_SEVERITY_ERROR && suspect->pid == pid &&
			    g_strcmp0(suspect->task, task) == 0)
				return true;
	return false;
}

bool gt_vertex_is_blamed(const struct gt_diagnosis *diagnosis, const struct gt_vertex *vertex)
{
	if (vertex->kind == GT_VERTEX_PROCESS)
		return gt_view_is_blamed(diagnosis, vertex->process->pid, vertex->process->task);
	return vertex->member && gt_view_is_blamed(diagnosis, GT_ABSENT, vertex->member->task);
}
