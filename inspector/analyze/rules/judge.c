#include "inspector/analyze/rules/judge.h"

#include "common/base/text.h"
#include "inspector/analyze/rules/age.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/bystanders.h"
#include "inspector/analyze/rules/rules.h"

enum {
	MOST_DOUBTS = 16
};

void gt_judge_init(struct gt_judge *judge, struct gt_graph *graph, int64_t patience_ns)
{
	*judge = (struct gt_judge){ graph, patience_ns, gt_bystanders_find(graph->snapshot) };
}

void gt_judge_clear(struct gt_judge *judge)
{
	g_ptr_array_unref(judge->bystanders);
}

static void add_doubt(struct gt_stall *stall, enum gt_motion motion, const struct gt_vertex *vertex)
{
	struct gt_doubt doubt = { motion, vertex };
	// A doubt that the waiter itself keeps waking says little, so any other replaces it.
	bool is_foremost =
		stall->motion == GT_STILL || motion < stall->motion ||
		(stall->doubt == stall->dependencies->root && stall->motion != GT_TOO_EARLY &&
		 (stall->motion == GT_SLEEPING || stall->motion == GT_WAKING));
	if (is_foremost) {
		stall->motion = motion;
		stall->doubt = vertex;
		g_array_prepend_val(stall->doubts, doubt);
	} else {
		g_array_append_val(stall->doubts, doubt);
	}
	g_array_set_size(stall->doubts, MIN(stall->doubts->len, MOST_DOUBTS));
	stall->has_deadline &= motion != GT_UNREAD && motion != GT_UNSEEN && motion != GT_TOO_EARLY;
}

/* If several vertices move, the farthest is the cause, because the others wait for it. */
static void survey_needed(struct gt_stall *stall)
{
	const struct gt_dependencies *dependencies = stall->dependencies;
	const struct gt_vertex *moving = NULL;
	for (unsigned i = 0; i < dependencies->needed; i++) {
		const struct gt_vertex *vertex = dependencies->vertices->pdata[i];
		enum gt_motion motion = gt_vertex_motion(vertex);
		stall->needs_runtime |=
			vertex->kind == GT_VERTEX_CALL || vertex->kind == GT_VERTEX_STEP;
		if (motion == GT_MOVING)
			moving = moving && gt_vertex_is_computing(moving) &&
						 !gt_vertex_is_computing(vertex) &&
						 !stall->needs_runtime
					 ? moving
					 : vertex;
		else if (motion != GT_STILL)
			add_doubt(stall, motion, vertex);
	}
	stall->cause = stall->doubt && stall->doubt != dependencies->root ? stall->doubt
									  : dependencies->end;
	if (moving) {
		stall->motion = GT_MOVING;
		stall->cause = stall->doubt = moving;
	}
}

/* Activity behind a `possible` edge is no sign of progress, but keeps a hang from being proved. */
static void survey_possible(struct gt_stall *stall)
{
	const struct gt_dependencies *dependencies = stall->dependencies;
	const struct gt_vertex *needed_doubt =
		stall->doubt == dependencies->root ? NULL : stall->doubt;
	enum gt_motion needed_motion = stall->motion;
	for (unsigned i = dependencies->needed; i < dependencies->vertices->len; i++) {
		enum gt_motion motion = gt_vertex_motion(dependencies->vertices->pdata[i]);
		if (motion == GT_MOVING)
			motion = GT_BYSTANDER;
		if (motion != GT_STILL)
			add_doubt(stall, motion == GT_TOO_EARLY ? GT_WAKING : motion,
				  dependencies->vertices->pdata[i]);
	}
	if (needed_doubt) {
		stall->doubt = needed_doubt;
		stall->motion = needed_motion;
	}
}

static bool awaits_a_process(const struct gt_thread *thread)
{
	return thread->wait == GT_WAIT_CHILD || thread->object == GT_OBJECT_PROCESS;
}

/* A wait for a server's thread, or for the requests that it queues, is as idle as the server. */
static bool passes_on_idleness(const struct gt_stall *stall, const struct gt_vertex *vertex)
{
	const struct gt_thread *thread = vertex->thread;
	if (vertex->kind != GT_VERTEX_THREAD)
		return vertex->kind == GT_VERTEX_PROCESS;
	if (vertex == stall->dependencies->root && stall->role == GT_PROCESS_ROLE_LAUNCHER)
		return true;
	return thread->wait == GT_WAIT_JOIN || awaits_a_process(thread) ||
	       (gt_thread_waits_within(thread) && thread->object != GT_OBJECT_LOCK);
}

static bool only_sleeps(const struct gt_thread *thread)
{
	if (thread->object == GT_OBJECT_UNSHARED_EVENT)
		return true;
	if (thread->wait != GT_WAIT_SLEEP || thread->object != GT_OBJECT_NONE)
		return false;
	// Without Python bytecode to read, only a wakeup tells a loop from a single sleep.
	return !gt_thread_has_short_timeout(thread) ||
	       (!thread->polls && (thread->python->len || thread->wakeups <= 0));
}

static bool waits_by_design(const struct gt_stall *stall, const struct gt_vertex *vertex)
{
	const struct gt_thread *thread = vertex->thread;
	if (vertex->kind != GT_VERTEX_THREAD || !gt_process_is_running(vertex->process))
		return false;
	if (thread->wait == GT_WAIT_SERVER ||
	    gt_thread_motion(vertex->process, thread) == GT_BY_DESIGN)
		return true;
	// A sleeping main thread may hand its other threads work when it wakes.
	return only_sleeps(thread) &&
	       (vertex == stall->dependencies->root ||
		(vertex->process == stall->process && thread->tid == stall->process->pid));
}

static const struct gt_vertex *find_idle_end(const struct gt_stall *stall)
{
	const struct gt_dependencies *dependencies = stall->dependencies;
	g_autoptr(GHashTable) passing = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < dependencies->needed; i++) {
		const struct gt_vertex *vertex = dependencies->vertices->pdata[i];
		if (i &&
		    !g_hash_table_contains(passing, gt_dependencies_previous(dependencies, vertex)))
			continue;
		if (waits_by_design(stall, vertex))
			return vertex;
		if (passes_on_idleness(stall, vertex))
			g_hash_table_add(passing, (void *)vertex);
	}
	return NULL;
}

static bool has_unknown_words(const struct gt_dependencies *dependencies)
{
	gt_each(struct gt_vertex, vertex, dependencies->vertices)
		if (vertex->process->unknown_words)
			return true;
	return false;
}

/* A task whose port is closed has died only if something shows that it once ran. */
static const struct gt_vertex *find_starting_task(const struct gt_stall *stall)
{
	const struct gt_step *step = gt_stall_timed_step(stall);
	bool is_collective = stall->cause->node &&
			     stall->cause->node->action == GT_ACTION_COLLECTIVE &&
			     !stall->cause->resource && !stall->cause->node->makes_group;
	if (stall->rule->traits & GT_RULE_CONCLUSIVE || is_collective ||
	    (step && step->good_runs > 0 && stall->cause->resource))
		return NULL;
	const struct gt_vertex *absent = NULL;
	gt_each(struct gt_vertex, peer, stall->cause->next) {
		// One member that is known to have left is enough to block an accumulator.
		if (peer->kind == GT_VERTEX_PROCESS && gt_vertex_is_absent_or_idle(peer) &&
		    stall->cause->resource &&
		    stall->cause->resource->kind == GT_RESOURCE_ACCUMULATOR)
			return NULL;
		absent = absent || !peer->is_absent ? absent : peer;
	}
	return absent;
}

static unsigned scope_of(const struct gt_stall *stall)
{
	return stall->needs_runtime ? 0 : GT_RULE_ANY_THREAD;
}

static void raise_last_doubts(const struct gt_judge *judge, struct gt_stall *stall)
{
	const struct gt_vertex *vertex = find_starting_task(stall);
	enum gt_motion motion = vertex ? GT_STARTING : GT_STILL;
	if (!vertex && stall->needs_runtime && stall->rule->traits & GT_RULE_OPEN_TO_ALL)
		motion = gt_bystanders_ask(judge->bystanders, stall, &vertex);
	if (motion == GT_STILL)
		return;
	stall->rule = NULL;
	add_doubt(stall, motion, vertex);
}

static void seek_proof(const struct gt_judge *judge, struct gt_stall *stall)
{
	bool is_needed_still = stall->motion == GT_STILL;
	survey_possible(stall);
	unsigned strength = is_needed_still ? GT_RULE_DESPITE_BYSTANDERS : GT_RULE_CONCLUSIVE;
	stall->rule = gt_rules_match(stall->dependencies,
				     scope_of(stall) | (stall->motion == GT_STILL ? 0 : strength),
				     0, &stall->cause);
	if (stall->rule) {
		stall->motion = GT_STILL;
		g_array_set_size(stall->doubts, 0);
		gt_stall_find_age(stall);
		raise_last_doubts(judge, stall);
	} else if (stall->motion == GT_STILL) {
		add_doubt(stall, GT_UNEXPLAINED, stall->cause);
	}
}

static bool has_thread(const struct gt_process *process, enum gt_wait_kind wait)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->wait == wait)
			return true;
	return false;
}

/* A wait that we cannot follow may be for a peer that computes, or may be how a server idles. */
static bool may_last_for_good_reason(const struct gt_judge *judge, const struct gt_stall *stall)
{
	const struct gt_thread *thread = stall->cause->thread;
	if (stall->needs_runtime || !thread || stall->cause->kind != GT_VERTEX_THREAD)
		return false;
	if (thread->wait == GT_WAIT_UNKNOWN)
		return true;
	if (gt_vertex_motion(stall->cause) != GT_UNEXPLAINED)
		return false;
	if (!stall->process->python && has_thread(stall->process, GT_WAIT_LISTEN))
		return true;
	gt_each(struct gt_process, process, judge->graph->snapshot->processes) {
		const struct gt_thread *main_thread = gt_process_thread(process, process->pid);
		if (main_thread && !process->outside_job &&
		    gt_thread_is_computing(process, main_thread))
			return true;
	}
	return false;
}

static void apply_patience(const struct gt_judge *judge, struct gt_stall *stall)
{
	// A core has no clock. Its waits are taken to have lasted as long as a watch.
	int64_t age_ns =
		MAX(stall->age_ns, gt_process_is_core(stall->process) ? GT_STILL_AFTER_NS : 0);
	stall->has_deadline = stall->has_deadline && !may_last_for_good_reason(judge, stall);
	if (!stall->has_deadline || age_ns < judge->patience_ns)
		return;
	const struct gt_vertex *cause = stall->cause;
	stall->rule =
		gt_rules_match(stall->dependencies, scope_of(stall), GT_RULE_NEEDS_PROOF, &cause);
	stall->rule = stall->rule ? stall->rule : &gt_rule_wait_overdue;
	stall->cause = cause;
	stall->is_overdue = true;
}

/*
 * A launcher is judged by its children. Its own wait counts only if it is stopped, is on a cycle,
 * or wants a result from a child that only sleeps.
 */
static void judge_launcher(const struct gt_judge *judge, struct gt_stall *stall)
{
	const struct gt_thread *thread = stall->thread;
	if (stall->rule && stall->rule->traits & GT_RULE_CYCLE &&
	    stall->dependencies->root->is_on_cycle)
		return;
	bool wants_a_result = gt_process_runs_graphs(stall->process) ||
			      (stall->process->python && thread->wait != GT_WAIT_CHILD &&
			       thread->timeout_ns == GT_ABSENT);
	bool children_sleep = stall->rule == &gt_rule_wait_cannot_end && stall->cause->thread &&
			      only_sleeps(stall->cause->thread);
	if (stall->rule != &gt_rule_peer_stopped || stall->cause->process != stall->process)
		stall->rule = NULL;
	if (!wants_a_result || !children_sleep)
		return;
	stall->role = GT_PROCESS_ROLE_MAIN;
	add_doubt(stall, GT_SLEEPING, stall->cause);
	apply_patience(judge, stall);
}

void gt_judge_stall(const struct gt_judge *judge, struct gt_stall *stall)
{
	stall->has_deadline = true;
	survey_needed(stall);
	const struct gt_vertex *idle_end = stall->motion == GT_MOVING ? NULL : find_idle_end(stall);
	if (has_unknown_words(stall->dependencies)) {
		stall->motion = GT_STILL;
		add_doubt(stall, GT_UNEXPLAINED, stall->cause);
		stall->has_deadline = false;
	} else if (idle_end) {
		stall->is_idle = true;
		stall->motion = GT_BY_DESIGN;
		stall->cause = stall->doubt = idle_end;
	} else if (stall->motion != GT_MOVING && stall->motion != GT_TOO_EARLY) {
		seek_proof(judge, stall);
	}
	gt_stall_find_age(stall);
	if (stall->role == GT_PROCESS_ROLE_LAUNCHER)
		judge_launcher(judge, stall);
	else if (!stall->rule && !stall->is_idle && stall->motion != GT_MOVING)
		apply_patience(judge, stall);
	if (stall->rule &&
	    (stall->rule->traits & GT_RULE_CYCLE || gt_vertex_is_exchange(stall->cause)))
		stall->cycle = gt_dependencies_cycle(stall->dependencies, stall->cause);
}
