#include "inspector/analyze/rules/findings.h"

#include "common/base/text.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/doubts.h"
#include "inspector/analyze/explain/rank_words.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/rules/advice.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/rules.h"

static void add_overdue_reason(struct gt_finding *finding, const struct gt_stall *stall)
{
	g_autofree char *reason =
		gt_doubt_reason(&(struct gt_doubt){ stall->motion, stall->doubt });
	g_ptr_array_insert(
		finding->evidence, 0,
		g_strdup_printf("The wait might still end, but has outlasted --patience: %s.",
				reason));
}

/* If ranks wait for a late one, the rule describes that rank as if it were the only waiter. */
static char *summarise(const struct gt_stall *stall, const struct gt_rule *rule,
		       const struct gt_vertex *cause, struct gt_finding *finding)
{
	struct gt_late_rank way = gt_dependencies_late_rank(stall->dependencies, cause);
	bool has_subject = rule->traits & GT_RULE_NAMES_WAITERS;
	g_autoptr(gt_dependencies) late =
		way.exchange && !has_subject ? gt_dependencies_new(stall->dependencies->graph,
								   (struct gt_vertex *)way.late)
					     : NULL;
	g_autofree char *predicate =
		rule->describe(late ? late : stall->dependencies, cause, finding);
	if (has_subject)
		return g_strconcat(predicate, ".", NULL);
	if (late && !finding->suspects->len)
		gt_blame_process_of(finding, way.late);
	g_autofree char *subject =
		late ? gt_words_wait_for_rank(way) : gt_words_process_and_pid(stall->process);
	return g_strdup_printf("%s%s %s.", subject, late ? ", which" : "", predicate);
}

struct gt_finding *gt_stall_explain_cause(const struct gt_stall *stall, const struct gt_rule *rule,
					  const struct gt_vertex *cause, enum gt_severity severity)
{
	struct gt_finding *finding =
		gt_finding_new(rule->id, severity, gt_rule_advice(rule, stall->process, stall));
	finding->summary = summarise(stall, rule, cause, finding);
	if (stall->is_overdue)
		add_overdue_reason(finding, stall);
	g_autoptr(gt_chain) chain = gt_chain_new(stall);
	for (unsigned i = chain->links->len; i-- > 0;) {
		const struct gt_link *link = chain->links->pdata[i];
		if (link->node)
			gt_text_add_once(finding->nodes, link->node->name);
	}
	return finding;
}

/* Returns "computes in augment, data.py:9" for the thread of @p cause. */
static char *describe_activity(const struct gt_stall *stall, const struct gt_vertex *cause)
{
	const struct gt_thread *thread = cause->thread;
	bool is_at_work = stall->motion == GT_MOVING && thread->wait != GT_WAIT_NONE;
	g_autofree char *doing = gt_words_wait(cause->process, thread);
	const char *activity =
		stall->motion == GT_MOVING ? gt_words_activity(cause->process, thread) : NULL;
	if (activity)
		gt_text_replace(&doing, g_strconcat("is ", activity, NULL));
	else if (is_at_work && gt_vertex_is_computing(cause))
		gt_text_replace(&doing, g_strdup("computes"));
	else if (is_at_work && thread->moved_bytes > 0)
		gt_text_replace(&doing, g_strdup("moves data"));
	else if (is_at_work && thread->finished_call)
		gt_text_replace(&doing, g_strdup("is between two steps"));
	else if (is_at_work && !thread->finished_wait)
		gt_text_replace(&doing, g_strdup("waits for native threads that compute"));
	g_autofree char *place = gt_words_place(cause->process, thread);
	return g_strconcat(doing, place ? " in " : NULL, place, NULL);
}

static char *explain_straggler(const struct gt_stall *stall, struct gt_late_rank way)
{
	const struct gt_vertex *cause = stall->cause;
	const struct gt_process *late = way.late->process;
	g_autofree char *lead = gt_words_wait_for_rank(way);
	if (cause->kind != GT_VERTEX_THREAD) {
		const struct gt_thread *main_thread = gt_process_thread(late, late->pid);
		g_autofree char *place = main_thread ? gt_words_place(late, main_thread) : NULL;
		return g_strdup_printf("%s, which is finishing other work%s%s.", lead,
				       place ? " in " : "", place ? place : "");
	}
	g_autofree char *activity = describe_activity(stall, cause),
			*who = gt_words_other_thread(late, cause);
	return cause == way.late
		       ? g_strdup_printf("%s, which %s.", lead, activity)
		       : g_strdup_printf("%s, and that for %s, which %s.", lead, who, activity);
}

static char *explain_own_activity(const struct gt_stall *stall, const char *subject)
{
	const struct gt_vertex *cause =
		stall->cause->kind == GT_VERTEX_THREAD ? stall->cause : stall->dependencies->root;
	const struct gt_thread *thread = cause->thread;
	g_autofree char *who = gt_words_other_thread(stall->process, cause);
	g_autofree char *end = describe_activity(stall, cause);
	if (thread != stall->thread)
		return g_strdup_printf("%s waits for %s, which %s.", subject, who, end);
	if (thread->tid != stall->process->pid)
		return g_strdup_printf("%s of %s %s.", who, subject, end);
	return g_strdup_printf("%s %s.", subject, end);
}

/* Says what a long step does, if that has a name which users know. Otherwise returns NULL. */
static char *explain_long_step(const struct gt_stall *stall, const char *subject)
{
	const struct gt_vertex *in_stage = NULL;
	for (unsigned i = stall->dependencies->needed; stall->needs_runtime && i-- > 0;) {
		const struct gt_vertex *vertex = stall->dependencies->vertices->pdata[i];
		const char *activity = vertex->kind == GT_VERTEX_THREAD
					       ? gt_words_activity(vertex->process, vertex->thread)
					       : NULL;
		g_autofree char *owner = activity ? gt_words_process(vertex->process) : NULL;
		if (activity)
			return vertex->process == stall->process
				       ? g_strdup_printf("%s is %s.", subject, activity)
				       : g_strdup_printf("%s waits for %s, which is %s.", subject,
							 owner, activity);
		if (!in_stage && gt_vertex_is_computing(vertex) && vertex->thread->stages->len &&
		    !gt_thread_is_in_python(vertex->process, vertex->thread))
			in_stage = vertex;
	}
	if (!in_stage)
		return NULL;
	const struct gt_stage *stage =
		gt_at(in_stage->thread->stages, in_stage->thread->stages->len - 1);
	g_autofree char *pipeline = gt_words_pipeline(stall->process, in_stage->process);
	return g_strdup_printf("%s waits for %s, which is at work in its %s stage.", subject,
			       pipeline, stage->name);
}

char *gt_stall_explain_activity(const struct gt_stall *stall)
{
	struct gt_late_rank way = gt_dependencies_late_rank(stall->dependencies, stall->cause);
	if (way.exchange)
		return explain_straggler(stall, way);
	g_autofree char *subject = gt_words_process_and_pid(stall->process);
	char *long_step = explain_long_step(stall, subject);
	if (long_step)
		return long_step;
	if (stall->needs_runtime && gt_vertex_is_computing(stall->cause) &&
	    stall->cause->process != stall->process &&
	    gt_thread_runs_user_code(stall->cause->thread)) {
		g_autofree char *peer = gt_words_process(stall->cause->process),
				*activity = describe_activity(stall, stall->cause);
		return g_strdup_printf("%s waits for %s, which %s.", subject, peer, activity);
	}
	g_autoptr(gt_chain) chain = gt_chain_new(stall);
	const struct gt_link *first = gt_at(chain->links, 0),
			     *last = gt_at(chain->links, (int64_t)chain->links->len - 1);
	if (!first || !last)
		return g_strdup_printf("%s is in one step, whose nodes keep running.", subject);
	if (g_strcmp0(last->kind, "loop") == 0)
		return g_strdup_printf("%s is in one step, which keeps going round loop %s.",
				       subject, last->name);
	if (last->exchange)
		return g_strdup_printf("%s is in %s, which %s.", subject, last->node->name,
				       stall->cause->kind == GT_VERTEX_NODE
					       ? "is moving data"
					       : "has only just begun");
	if (!stall->needs_runtime || (stall->thread && !stall->thread->entry && !last->node))
		return explain_own_activity(stall, subject);
	g_autofree char *node = last->node ? gt_words_node(last->node) : NULL;
	if (last->node)
		return g_strdup_printf("%s is in one step, which is at work in %s.", subject, node);
	g_autofree char *thread = stall->cause->thread ? gt_words_thread_at(stall->cause->process,
									    stall->cause->thread)
						       : g_strdup("it is advancing");
	return g_strdup_printf("%s is in one call; %s.", subject, thread);
}
