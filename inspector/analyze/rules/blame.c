#include "inspector/analyze/rules/blame.h"

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"

enum {
	MOST_NAMED = 3
};

bool gt_vertex_is_absent(const struct gt_vertex *vertex)
{
	if (vertex->kind == GT_VERTEX_PROCESS)
		return vertex->process->state == GT_PROCESS_EXITED;
	return vertex->is_absent;
}

bool gt_vertex_is_absent_or_idle(const struct gt_vertex *vertex)
{
	return gt_vertex_is_absent(vertex) ||
	       (vertex->kind == GT_VERTEX_PROCESS && gt_process_is_running(vertex->process) &&
		!gt_process_has_call(vertex->process));
}

bool gt_vertex_waits_for_any(const struct gt_vertex *vertex, gt_vertex_test test)
{
	gt_each(struct gt_vertex, next, vertex->next)
		if (test(next))
			return true;
	return false;
}

bool gt_vertex_waits_only_for(const struct gt_vertex *vertex, gt_vertex_test test)
{
	gt_each(struct gt_vertex, next, vertex->next)
		if (!test(next))
			return false;
	return true;
}

static void blame(struct gt_finding *finding, const struct gt_vertex *peer)
{
	if (peer->kind == GT_VERTEX_UNREAD) {
		g_autofree char *name = gt_words_peer(peer);
		gt_finding_add_suspect(finding, GT_ABSENT, peer->member->task);
		gt_finding_add_evidence(finding, "Nothing listens at %s, the address of %s.",
					peer->member->address, name);
		return;
	}
	const struct gt_process *process = peer->process;
	const struct gt_thread *main_thread = gt_process_thread(process, process->pid);
	g_autofree char *name = gt_words_process_and_pid(process);
	g_autofree char *where = gt_vertex_is_absent(peer) ? g_strdup("has exited")
				 : main_thread ? gt_words_whereabouts(process, main_thread)
					       : g_strdup("has no main thread that was read");
	gt_finding_add_suspect(finding, process->pid, process->task);
	gt_finding_add_evidence(
		finding, "%s runs %s; it %s.", name,
		gt_process_is_finishing_steps(process, true) ? "other steps" : "no step", where);
}

char *gt_blame_peers(struct gt_finding *finding, const struct gt_vertex *vertex,
		     gt_vertex_test test)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_vertex, peer, vertex->next)
		if (test(peer)) {
			blame(finding, peer);
			g_ptr_array_add(names, gt_words_peer(peer));
		}
	return gt_text_list(names, MOST_NAMED);
}

void gt_blame_process_of(struct gt_finding *finding, const struct gt_vertex *vertex)
{
	const struct gt_process *process = vertex->process;
	gt_each(struct gt_suspect, suspect, finding->suspects)
		if (suspect->pid == process->pid && g_strcmp0(suspect->task, process->task) == 0)
			return;
	if (vertex->kind != GT_VERTEX_UNREAD)
		gt_finding_add_suspect(finding, process->pid, process->task);
}

void gt_blame_rank(struct gt_finding *finding, const struct gt_process *rank)
{
	const struct gt_thread *thread = gt_process_thread(rank, rank->pid);
	gt_finding_add_suspect(finding, rank->pid, rank->task);
	if (!thread || finding->suspects->len > MOST_NAMED)
		return;
	g_autofree char *name = gt_words_process_and_pid(rank),
			*where = gt_words_whereabouts(rank, thread);
	gt_finding_add_evidence(finding, "%s %s.", name, where);
	if (thread->exception)
		gt_finding_add_evidence(finding, "It is handling %s%s%s.", thread->exception,
					thread->raised_at ? ", raised in " : "",
					thread->raised_at ? thread->raised_at : "");
}

void gt_blame_ended_children(struct gt_finding *finding, const struct gt_dependencies *dependencies)
{
	const struct gt_snapshot *snapshot = dependencies->graph->snapshot;
	gt_each(struct gt_process, child, snapshot->processes) {
		if (child->state != GT_PROCESS_EXITED ||
		    gt_snapshot_process(snapshot, child, child->parent) !=
			    dependencies->root->process)
			continue;
		g_autofree char *name = gt_words_process(child);
		gt_finding_add_evidence(finding, "Its child, %s, has %s%s.", name,
					child->fatal_signal ? "died of " : "exited",
					child->fatal_signal ? child->fatal_signal : "");
	}
}

void gt_finding_add_thread(struct gt_finding *finding, const struct gt_process *process,
			   const struct gt_thread *thread)
{
	g_autofree char *where = gt_words_thread_at(process, thread);
	where[0] = g_ascii_toupper(where[0]);
	gt_finding_add_evidence(finding, "%s.", where);
}
