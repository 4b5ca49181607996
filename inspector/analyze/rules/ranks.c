/* Hangs in which ranks wait for one that will not come. */
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/rank_words.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/graph/roles.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/rules.h"

enum {
	MOST_NAMED = 3
};

static const struct gt_thread *main_thread_of(const struct gt_process *process)
{
	return gt_process_thread(process, process->pid);
}

static bool lacks_absent_rank(const struct gt_vertex *vertex, bool is_first_meeting)
{
	return gt_vertex_is_exchange(vertex) && vertex->node->makes_group == is_first_meeting &&
	       gt_vertex_waits_for_any(vertex, gt_vertex_is_absent);
}

static bool has_lost_rank(const struct gt_dependencies *dependencies,
			  const struct gt_vertex *vertex)
{
	(void)dependencies;
	return lacks_absent_rank(vertex, false);
}

static bool awaits_first_contact(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *vertex)
{
	(void)dependencies;
	return lacks_absent_rank(vertex, true);
}

static char *describe_absent(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	gt_each(struct gt_vertex, peer, cause->next)
		if (gt_vertex_is_absent(peer))
			gt_finding_add_suspect(
				finding, peer->member ? GT_ABSENT : peer->process->pid,
				peer->member ? peer->member->task : peer->process->task);
	unsigned count;
	g_autofree char *waiters = gt_words_waiters(cause),
			*absent = gt_words_awaited_ranks(cause, gt_vertex_is_absent, &count);
	gt_finding_add_evidence(finding,
				"Every process that is connected to the job's meeting point was "
				"read, and none is %s.",
				count == 1 ? absent : "one of those");
	return g_strdup_printf("%s for %s, which %s %s", waiters, absent,
			       count == 1 ? "has" : "have",
			       cause->node->makes_group ? "not connected" : "left the job");
}

const struct gt_rule gt_rule_rank_gone = {
	.id = "peer-gone",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_NAMES_WAITERS,
	.check = has_lost_rank,
	.describe = describe_absent,
	.advice = "Read the end of that rank's log and look for an out-of-memory kill in dmesg.",
};

const struct gt_rule gt_rule_rank_not_started = {
	.id = "peer-not-started",
	.traits = GT_RULE_NAMES_WAITERS,
	.check = awaits_first_contact,
	.describe = describe_absent,
	.advice = "Start that rank, or read its log if it has already ended.",
};

/* Such a rank has come to the end of its work, or has gone another way. */
static bool is_parked(const struct gt_vertex *peer)
{
	const struct gt_thread *thread =
		peer->kind == GT_VERTEX_PROCESS ? main_thread_of(peer->process) : NULL;
	return thread &&
	       (thread->object == GT_OBJECT_UNSHARED_EVENT ||
		(thread->wait == GT_WAIT_SLEEP && thread->object == GT_OBJECT_NONE)) &&
	       gt_thread_motion(peer->process, thread) == GT_STILL;
}

typedef bool (*oddity)(const struct gt_process *late, const struct gt_vertex *exchange);

/* A rank that is itself stuck behind something else is no suspect, however odd it is. */
static const struct gt_vertex *find_odd_rank(const struct gt_vertex *exchange, oddity is_odd)
{
	if (!gt_vertex_is_exchange(exchange))
		return NULL;
	gt_each(struct gt_vertex, peer, exchange->next)
		if ((peer->kind == GT_VERTEX_CALL ? peer->is_on_cycle : is_parked(peer)) &&
		    is_odd(peer->process, exchange))
			return peer;
	return NULL;
}

static void blame_odd_ranks(struct gt_finding *finding, const struct gt_vertex *exchange,
			    oddity is_odd)
{
	gt_each(struct gt_vertex, peer, exchange->next)
		if (peer->kind != GT_VERTEX_UNREAD && is_odd(peer->process, exchange))
			gt_blame_rank(finding, peer->process);
}

/* A program may do all its work inside an `except` block, and then every rank does. */
static bool handles_own_error(const struct gt_process *late, const struct gt_vertex *exchange)
{
	const struct gt_thread *theirs = main_thread_of(late),
			       *ours = main_thread_of(exchange->process);
	return theirs && theirs->exception && ours &&
	       (!ours->exception || g_strcmp0(ours->raised_at, theirs->raised_at) != 0);
}

static bool awaits_failed_rank(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *vertex)
{
	(void)dependencies;
	return find_odd_rank(vertex, handles_own_error);
}

static char *describe_error(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	const struct gt_vertex *late = find_odd_rank(cause, handles_own_error);
	const char *exception = main_thread_of(late->process)->exception;
	blame_odd_ranks(finding, cause, handles_own_error);
	g_autofree char *lead = gt_words_wait_for_rank((struct gt_late_rank){ cause, late });
	return g_strdup_printf("%s, which has raised %.*s and waits while it handles that", lead,
			       (int)strcspn(exception, ":"), exception);
}

const struct gt_rule gt_rule_error_not_raised = {
	.id = "error-not-raised",
	.traits = GT_RULE_DESPITE_BYSTANDERS | GT_RULE_NAMES_WAITERS,
	.check = awaits_failed_rank,
	.describe = describe_error,
	.advice = "Mend that error first. So that the next one is printed, call no collective "
		  "while handling it.",
};

static bool lacks_gradients(const struct gt_process *late, const struct gt_vertex *exchange)
{
	return late->without_gradient->len && exchange->node->has_uniform_shape &&
	       !exchange->process->without_gradient->len;
}

static bool awaits_gradient(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *vertex)
{
	(void)dependencies;
	return find_odd_rank(vertex, lacks_gradients);
}

static char *describe_gradient(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	const struct gt_vertex *late = find_odd_rank(cause, lacks_gradients);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	gt_each(struct gt_parameter, parameter, late->process->without_gradient)
		g_ptr_array_add(names, parameter->name);
	blame_odd_ranks(finding, cause, lacks_gradients);
	gt_each(struct gt_parameter, parameter, late->process->without_gradient)
		if (parameter->bucket != GT_ABSENT)
			gt_finding_add_evidence(
				finding, "Bucket %" PRId64 " is not ready without %s%s%s.",
				parameter->bucket, parameter->name, parameter->shape ? ", " : "",
				parameter->shape ? parameter->shape : "");
	g_autofree char *lead = gt_words_wait_for_rank((struct gt_late_rank){ cause, late }),
			*list = gt_text_list(names, MOST_NAMED);
	return g_strdup_printf("%s, whose backward pass gave no gradient to %s", lead, list);
}

const struct gt_rule gt_rule_gradient_missing = {
	.id = "gradient-missing",
	.traits = GT_RULE_DESPITE_BYSTANDERS | GT_RULE_NAMES_WAITERS,
	.check = awaits_gradient,
	.describe = describe_gradient,
	.advice = "Make the loss depend on every parameter on every rank.",
};

static bool is_collective(const struct gt_vertex *vertex)
{
	return gt_vertex_is_exchange(vertex) && vertex->node->action == GT_ACTION_COLLECTIVE;
}

static bool lacks_parked_rank(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *vertex)
{
	(void)dependencies;
	return is_collective(vertex) && gt_vertex_waits_for_any(vertex, is_parked);
}

/* The ranks that are to blame are those that differ from most, and they may be the ones that wait.
 */
static char *describe_parked(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	unsigned count;
	g_autofree char *waiters = gt_words_waiters(cause),
			*parked = gt_words_awaited_ranks(cause, is_parked, &count);
	if (cause->node->action == GT_ACTION_COLLECTIVE && cause->joined < count) {
		gt_each(struct gt_process, waiter, cause->waiters)
			gt_blame_rank(finding, waiter);
		return g_strdup_printf("%s, which %s have not called", waiters, parked);
	}
	const struct gt_process *first = NULL;
	gt_each(struct gt_vertex, peer, cause->next)
		if (is_parked(peer)) {
			gt_blame_rank(finding, peer->process);
			first = first ? first : peer->process;
		}
	g_autofree char *place =
		first && count == 1 ? gt_words_place(first, main_thread_of(first)) : NULL;
	return g_strdup_printf("%s for %s, which only sleep%s%s%s", waiters, parked,
			       count == 1 ? "s" : "", place ? ", in " : "", place ? place : "");
}

const struct gt_rule gt_rule_rank_missing = {
	.id = "collective-member-missing",
	.traits = GT_RULE_NAMES_WAITERS,
	.check = lacks_parked_rank,
	.describe = describe_parked,
	.advice = "Make every rank of the group call this collective.",
};

/* A transfer has no edge if its peer waits in the opposite one, as happens when the tags differ. */
static bool lacks_counterpart(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *vertex)
{
	(void)dependencies;
	return gt_vertex_is_exchange(vertex) && !is_collective(vertex) &&
	       gt_vertex_waits_only_for(vertex, is_parked);
}

static char *describe_transfer(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *cause, struct gt_finding *finding)
{
	if (cause->next->len)
		return describe_parked(dependencies, cause, finding);
	g_autofree char *waiters = gt_words_waiters(cause);
	if (!cause->node->peer)
		return g_strconcat(waiters, ", and no rank has answered", NULL);
	return g_strdup_printf("%s for %s, which waits in a %s that does not match it", waiters,
			       cause->node->peer,
			       cause->node->action == GT_ACTION_SEND ? "receive" : "send");
}

const struct gt_rule gt_rule_transfer_unmatched = {
	.id = "transfer-unmatched",
	.traits = GT_RULE_NAMES_WAITERS,
	.check = lacks_counterpart,
	.describe = describe_transfer,
	.advice = "Give every send a matching receive.",
};

static bool has_all_ranks(const struct gt_dependencies *dependencies,
			  const struct gt_vertex *vertex)
{
	(void)dependencies;
	return is_collective(vertex) && !vertex->next->len && !vertex->uncertain &&
	       !gt_vertex_has_later_exchange(vertex);
}

static char *describe_stalled(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	(void)finding;
	g_autofree char *waiters = gt_words_waiters(cause);
	return g_strconcat(waiters, ", which does not finish although all have joined it", NULL);
}

const struct gt_rule gt_rule_collective_stalled = {
	.id = "collective-stalled",
	.traits = GT_RULE_NAMES_WAITERS,
	.check = has_all_ranks,
	.describe = describe_stalled,
	.advice = "Check the network between the ranks, and their devices.",
};
