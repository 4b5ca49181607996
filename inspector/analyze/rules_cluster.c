/* Hangs that are another process's fault. */

#include "common/text.h"
#include "inspector/analyze/motion.h"
#include "inspector/analyze/rules.h"
#include "inspector/analyze/words.h"

enum {
	MOST_NAMED = 3
};

static bool is_absent(const struct gt_vertex *vertex)
{
	if (vertex->kind == GT_VERTEX_PROCESS)
		return vertex->process->state == GT_PROCESS_EXITED;
	return vertex->kind == GT_VERTEX_UNREAD && vertex->member &&
	       vertex->member->presence == GT_PRESENCE_ABSENT;
}

static bool is_absent_or_idle(const struct gt_vertex *vertex)
{
	return is_absent(vertex) ||
	       (vertex->kind == GT_VERTEX_PROCESS && gt_process_runs(vertex->process) &&
		!gt_process_has_call(vertex->process));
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
	g_autofree char *where =
		main_thread ? gt_words_whereabouts(process, main_thread) : g_strdup("has exited");
	gt_finding_add_suspect(finding, process->pid, process->task);
	gt_finding_add_evidence(finding, "%s runs no step; it %s.", name, where);
}

/* Blames the successors of @p vertex that pass @p is_guilty, and returns their names. */
static char *blame_all(struct gt_finding *finding, const struct gt_vertex *vertex,
		       bool (*is_guilty)(const struct gt_vertex *))
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_vertex, peer, vertex->next)
		if (is_guilty(peer)) {
			blame(finding, peer);
			g_ptr_array_add(names, gt_words_peer(peer));
		}
	return gt_text_list(names, MOST_NAMED);
}

static bool waits_for_any(const struct gt_vertex *vertex,
			  bool (*is_guilty)(const struct gt_vertex *))
{
	gt_each(struct gt_vertex, peer, vertex->next)
		if (is_guilty(peer))
			return true;
	return false;
}

static bool is_in_stopped_process(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return vertex->kind != GT_VERTEX_UNREAD && gt_process_is_stopped(vertex->process);
}

static char *describe_stopped(const struct gt_trail *trail, const struct gt_vertex *cause,
			      struct gt_finding *finding)
{
	const char *how = cause->process->state == GT_PROCESS_TRACED ? "held by a debugger"
								     : "stopped by a signal";
	g_autofree char *name = gt_words_process_and_pid(cause->process);
	gt_finding_add_suspect(finding, cause->process->pid, cause->process->task);
	if (cause->process == trail->root->process)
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

static bool calls_absent_peer(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return vertex->kind == GT_VERTEX_CALL && waits_for_any(vertex, is_absent);
}

static char *describe_not_started(const struct gt_trail *trail, const struct gt_vertex *cause,
				  struct gt_finding *finding)
{
	(void)trail;
	g_autofree char *names = blame_all(finding, cause, is_absent);
	return g_strdup_printf("cannot begin until %s, which the cluster names, has been started",
			       names);
}

const struct gt_rule gt_rule_peer_not_started = {
	.id = "peer-not-started",
	.check = calls_absent_peer,
	.describe = describe_not_started,
	.advice = "Start that task, or read its log if it has already ended. If this one does not "
		  "need it, "
		  "leave it out with ConfigProto(device_filters=...).",
};

static bool receives_from_absent_peer(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return vertex->kind == GT_VERTEX_NODE && vertex->node->action == GT_ACTION_RECEIVE &&
	       waits_for_any(vertex, is_absent);
}

static char *describe_gone(const struct gt_trail *trail, const struct gt_vertex *cause,
			   struct gt_finding *finding)
{
	(void)trail;
	g_autofree char *names = blame_all(finding, cause, is_absent);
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
	return vertex->kind == GT_VERTEX_NODE && vertex->node->action == GT_ACTION_COLLECTIVE;
}

static bool has_rival(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return is_collective(vertex) && waits_for_any(vertex, is_collective);
}

static char *describe_mismatch(const struct gt_trail *trail, const struct gt_vertex *cause,
			       struct gt_finding *finding)
{
	g_autoptr(GPtrArray) cycle = gt_trail_cycle(trail, cause);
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

const struct gt_rule gt_rule_collective_mismatch = {
	.id = "collective-mismatch",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_CYCLE,
	.check = has_rival,
	.describe = describe_mismatch,
	.advice = "Make every member run the same collectives with the same keys in the same "
		  "order. Look for "
		  "code that only some workers run, such as saving, logging or a metric under `if "
		  "chief`.",
};

static bool lacks_member(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return is_collective(vertex) &&
	       (!vertex->next->len || waits_for_any(vertex, is_absent_or_idle));
}

static char *describe_lacking_member(const struct gt_trail *trail, const struct gt_vertex *cause,
				     struct gt_finding *finding)
{
	(void)trail;
	g_autofree char *names = blame_all(finding, cause, is_absent_or_idle);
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
	.advice = "Give every worker the same number of steps: repeat the dataset and set "
		  "steps_per_epoch, "
		  "or drop the uneven remainder.",
};

static bool lacks_replica(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return vertex->resource && waits_for_any(vertex, is_absent_or_idle);
}

static char *describe_lacking_replica(const struct gt_trail *trail, const struct gt_vertex *cause,
				      struct gt_finding *finding)
{
	(void)trail;
	g_autofree char *names = blame_all(finding, cause, is_absent_or_idle);
	if (cause->resource->kind == GT_RESOURCE_ACCUMULATOR)
		return g_strdup_printf("waits for a gradient that %s will not send", names);
	return g_strdup_printf("waits on %s %s, which %s no longer serves",
			       gt_words_resource_kind(cause->resource->kind), cause->resource->name,
			       names);
}

const struct gt_rule gt_rule_replica_missing = {
	.id = "replica-missing",
	.check = lacks_replica,
	.describe = describe_lacking_replica,
	.advice = "Give every worker the same number of steps, or stop them together "
		  "(StopAtStepHook).",
};

static bool is_accumulator(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return vertex->resource && vertex->resource->kind == GT_RESOURCE_ACCUMULATOR &&
	       vertex->process->members->len;
}

static char *describe_out_of_step(const struct gt_trail *trail, const struct gt_vertex *cause,
				  struct gt_finding *finding)
{
	(void)cause;
	gt_each(struct gt_vertex, vertex, trail->vertices) {
		if (vertex->kind == GT_VERTEX_PROCESS)
			gt_finding_add_suspect(finding, vertex->process->pid,
					       vertex->process->task);
		if (is_accumulator(trail, vertex)) {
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
	.check = is_accumulator,
	.describe = describe_out_of_step,
	.advice = "Make all workers run the same training ops in the same order. Several "
		  "SyncReplicasOptimizers also share one token queue; use one optimizer, or train "
		  "asynchronously.",
};
