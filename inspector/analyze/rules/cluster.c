/* Hangs that are another process's fault. */

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/rules.h"
#include "inspector/model/python_waits.h"

enum {
	MOST_NAMED = 3
};

static bool is_in_stopped_process(const struct gt_dependencies *dependencies,
				  const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind != GT_VERTEX_UNREAD && gt_process_is_stopped(vertex->process);
}

static char *describe_stopped(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	const char *how = cause->process->state == GT_PROCESS_TRACED ? "held by a debugger"
								     : "stopped by a signal";
	g_autofree char *name = gt_words_process_and_pid(cause->process);
	gt_finding_add_suspect(finding, cause->process->pid, cause->process->task);
	if (cause->process == dependencies->root->process)
		return g_strdup_printf("is %s", how);
	return g_strdup_printf("waits for %s, which is %s", name, how);
}

const struct gt_rule gt_rule_peer_stopped = {
	.id = "peer-stopped",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_ANY_THREAD,
	.check = is_in_stopped_process,
	.describe = describe_stopped,
	.advice = "Resume it with kill -CONT, or detach the debugger. Then find out what stopped "
		  "it: Ctrl-Z, "
		  "a scheduler that suspends jobs, or a profiler that died.",
};

static bool calls_absent_peer(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind == GT_VERTEX_CALL &&
	       gt_vertex_waits_for_any(vertex, gt_vertex_is_absent);
}

static char *describe_not_started(const struct gt_dependencies *dependencies,
				  const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	g_autofree char *names = gt_blame_peers(finding, cause, gt_vertex_is_absent);
	return g_strdup_printf("cannot begin until %s, which the cluster names, has been started",
			       names);
}

const struct gt_rule gt_rule_peer_not_started = {
	.id = "peer-not-started",
	.check = calls_absent_peer,
	.describe = describe_not_started,
	.advice = "Start that task, or read its log if it has already ended. If the job does not "
		  "need it, leave it out of the cluster.",
};

static bool awaits_return(const struct gt_dependencies *dependencies,
			  const struct gt_vertex *vertex)
{
	return calls_absent_peer(dependencies, vertex) &&
	       vertex->thread->entry_facts.kinds & GT_FRAME_RECONNECTS;
}

static char *describe_left(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	g_autofree char *names = gt_blame_peers(finding, cause, gt_vertex_is_absent);
	return g_strdup_printf("waits for %s, which has died or left, to come back", names);
}

/* It is not conclusive, since a scheduler may restart the task. */
const struct gt_rule gt_rule_peer_not_back = {
	.id = "peer-gone",
	.check = awaits_return,
	.describe = describe_left,
	.advice = "Start that task again. Read the end of its log, and look for an out-of-memory "
		  "kill in dmesg.",
};

static bool receives_from_absent_peer(const struct gt_dependencies *dependencies,
				      const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind == GT_VERTEX_NODE && vertex->node->action == GT_ACTION_RECEIVE &&
	       !gt_vertex_is_exchange(vertex) &&
	       gt_vertex_waits_for_any(vertex, gt_vertex_is_absent);
}

static char *describe_gone(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	g_autofree char *names = gt_blame_peers(finding, cause, gt_vertex_is_absent);
	return g_strdup_printf("waits for a tensor from %s, which is gone", names);
}

const struct gt_rule gt_rule_peer_gone = {
	.id = "peer-gone",
	.traits = GT_RULE_CONCLUSIVE,
	.check = receives_from_absent_peer,
	.describe = describe_gone,
	.advice = "Read the end of that task's log and look for an out-of-memory kill in dmesg, "
		  "then restart "
		  "the job.",
};

static bool is_collective(const struct gt_vertex *vertex)
{
	return vertex->kind == GT_VERTEX_NODE && vertex->node->action == GT_ACTION_COLLECTIVE &&
	       !gt_vertex_is_exchange(vertex);
}

static bool awaits_other_collective(const struct gt_dependencies *dependencies,
				    const struct gt_vertex *vertex)
{
	(void)dependencies;
	return is_collective(vertex) && gt_vertex_waits_for_any(vertex, is_collective);
}

/* A cycle through a task that may be no member of the group proves nothing by itself. */
static bool awaits_member_elsewhere(const struct gt_dependencies *dependencies,
				    const struct gt_vertex *vertex)
{
	if (!awaits_other_collective(dependencies, vertex))
		return false;
	g_autoptr(GPtrArray) cycle = gt_dependencies_cycle(dependencies, vertex);
	for (unsigned i = 0; i < cycle->len; i++) {
		const struct gt_vertex *from = cycle->pdata[i],
				       *to = cycle->pdata[(i + 1) % cycle->len];
		if (is_collective(from) && from->uncertain &&
		    (!is_collective(to) || to->node->group != from->node->group))
			return false;
	}
	return true;
}

/* If most members agree on one collective, those in any other are to blame. */
static char *blame_minority(const struct gt_dependencies *dependencies, struct gt_finding *finding)
{
	const struct gt_vertex *most = NULL;
	gt_each(struct gt_vertex, vertex, dependencies->vertices)
		if (is_collective(vertex) && (!most || vertex->joined > most->joined))
			most = vertex;
	if (!most || most->joined < 2 || 2 * most->joined <= most->node->group_size)
		return NULL;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_vertex, other, most->next) {
		if (!is_collective(other) || other->process == most->process)
			continue;
		g_autofree char *name = gt_words_process(other->process);
		gt_finding_add_suspect(finding, other->process->pid, other->process->task);
		gt_text_add_once(names, name);
	}
	if (!names->len)
		return NULL;
	g_autofree char *list = gt_text_list(names, MOST_NAMED);
	return g_strdup_printf(
		"is stuck because %s %s in another collective than the other %d members", list,
		names->len > 1 ? "are" : "is", (int)most->joined);
}

static char *describe_mismatch(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *cause, struct gt_finding *finding)
{
	char *minority = blame_minority(dependencies, finding);
	if (minority)
		return minority;
	g_autoptr(GPtrArray) cycle = gt_dependencies_cycle(dependencies, cause);
	g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_vertex, member, cycle) {
		if (!is_collective(member))
			continue;
		g_autofree char *name = gt_words_process(member->process);
		gt_finding_add_suspect(finding, member->process->pid, member->process->task);
		if (member != cause)
			gt_text_add_once(others, member->process == cause->process
							 ? "another of its devices"
							 : name);
	}
	g_autofree char *names = gt_text_list(others, MOST_NAMED);
	return g_strdup_printf(
		"is in one collective while %s is in another, and each waits for the other", names);
}

static const char mismatch_advice[] =
	"Make every member run the same collectives in the same order. Look for code that only "
	"some of them run, such as saving or logging.";

const struct gt_rule gt_rule_collective_mismatch = {
	.id = "collective-mismatch",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_CYCLE,
	.check = awaits_member_elsewhere,
	.describe = describe_mismatch,
	.advice = mismatch_advice,
};

/* Once every possible member is still, it no longer matters which are the real ones. */
const struct gt_rule gt_rule_subgroup_cycle = {
	.id = "collective-mismatch",
	.traits = GT_RULE_CYCLE,
	.check = awaits_other_collective,
	.describe = describe_mismatch,
	.advice = mismatch_advice,
};

static bool lacks_member(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	return is_collective(vertex) &&
	       (vertex->next->len ? gt_vertex_waits_for_any(vertex, gt_vertex_is_absent_or_idle)
				  : vertex->joined < vertex->node->group_size);
}

static bool saves_alone(const struct gt_vertex *collective)
{
	const struct gt_thread *main_thread =
		gt_process_thread(collective->process, collective->process->pid);
	return collective->joined == 1 && collective->next->len && main_thread &&
	       gt_thread_has_python_kind(main_thread, GT_FRAME_SAVES) &&
	       !gt_vertex_waits_for_any(collective, gt_vertex_is_absent);
}

static char *describe_lacking_member(const struct gt_dependencies *dependencies,
				     const struct gt_vertex *cause, struct gt_finding *finding)
{
	if (saves_alone(cause)) {
		gt_blame_process_of(finding, cause);
		g_autofree char *name = gt_words_process(cause->process);
		bool is_own = cause->process == dependencies->root->process;
		return g_strdup_printf("%s%s%ssaves alone, and waits in a collective that reading "
				       "the variables needs",
				       is_own ? "" : "waits for ", is_own ? "" : name,
				       is_own ? "" : ", which ");
	}
	g_autofree char *names = gt_blame_peers(finding, cause, gt_vertex_is_absent_or_idle);
	if (!*names)
		return g_strdup_printf(
			"waits in a collective that only %d of %d members have joined",
			(int)cause->joined, (int)cause->node->group_size);
	return g_strdup_printf("waits in a collective that %s has not joined", names);
}

const struct gt_rule gt_rule_collective_member_missing = {
	.id = "collective-member-missing",
	.check = lacks_member,
	.describe = describe_lacking_member,
	.advice = "Give every member the same number of steps. If a member is not running, read "
		  "its log.",
};

static bool is_shared_accumulator(const struct gt_dependencies *dependencies,
				  const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->resource && vertex->resource->kind == GT_RESOURCE_ACCUMULATOR &&
	       vertex->process->members->len;
}

static bool lacks_replica(const struct gt_dependencies *dependencies,
			  const struct gt_vertex *vertex)
{
	return is_shared_accumulator(dependencies, vertex) &&
	       gt_vertex_waits_for_any(vertex, gt_vertex_is_absent_or_idle);
}

static char *describe_lacking_replica(const struct gt_dependencies *dependencies,
				      const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	g_autofree char *names = gt_blame_peers(finding, cause, gt_vertex_is_absent_or_idle);
	return g_strdup_printf("waits for a gradient that %s will not send", names);
}

const struct gt_rule gt_rule_replica_missing = {
	.id = "replica-missing",
	.check = lacks_replica,
	.describe = describe_lacking_replica,
	.advice = "Give every worker the same number of steps, or stop them together.",
};

static bool all_have_contributed(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *vertex)
{
	return is_shared_accumulator(dependencies, vertex) && !vertex->next->len;
}

static char *describe_too_few(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	(void)cause;
	(void)finding;
	return g_strdup("waits for more gradients, although every replica has handed in its own");
}

const struct gt_rule gt_rule_replicas_too_few = {
	.id = "replicas-too-few",
	.check = all_have_contributed,
	.describe = describe_too_few,
	.advice = "Wait for no more gradients than there are workers, and allow for those that are "
		  "dropped for being late.",
};

/*
 * Returns the accumulator that lacks the fewest replicas, since those are the ones out of step.
 * Returns NULL if all accumulators lack equally many.
 */
static const struct gt_vertex *fullest_accumulator(const struct gt_dependencies *dependencies)
{
	const struct gt_vertex *fullest = NULL;
	unsigned most = 0;
	gt_each(struct gt_vertex, vertex, dependencies->vertices)
		if (is_shared_accumulator(dependencies, vertex) && vertex->next->len) {
			fullest = fullest && fullest->next->len <= vertex->next->len ? fullest
										     : vertex;
			most = MAX(most, vertex->next->len);
		}
	return fullest && fullest->next->len < most ? fullest : NULL;
}

static char *describe_out_of_step(const struct gt_dependencies *dependencies,
				  const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)cause;
	const struct gt_vertex *fullest = fullest_accumulator(dependencies);
	gt_each(struct gt_vertex, vertex, dependencies->vertices) {
		if (vertex->kind == GT_VERTEX_PROCESS &&
		    (!fullest || gt_contains(fullest->next, vertex)))
			gt_finding_add_suspect(finding, vertex->process->pid,
					       vertex->process->task);
		if (is_shared_accumulator(dependencies, vertex)) {
			g_autofree char *level = gt_words_resource(vertex);
			gt_finding_add_evidence(finding, "The %s.", level);
		}
	}
	return g_strdup("waits for a gradient from a replica that is itself waiting, in another "
			"kind of step");
}

const struct gt_rule gt_rule_replicas_out_of_step = {
	.id = "replicas-out-of-step",
	.traits = GT_RULE_CYCLE,
	.check = is_shared_accumulator,
	.describe = describe_out_of_step,
	.advice = "Make all workers run the same kinds of step in the same order, or train "
		  "asynchronously.",
};
