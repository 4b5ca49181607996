/* Steps that lack data, or never get to their end. */
#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/rules.h"
#include "inspector/model/flow.h"

enum {
	FEWEST_RUNS_TO_JUDGE_BY = 3,
	OVERDUE_FROM_TIMES = 10,
	FEWEST_DROPPED = 1000,
};

static bool is_dead_end(const struct gt_vertex *vertex)
{
	return !vertex->next->len;
}

static bool has_no_helper(const struct gt_vertex *resource)
{
	return gt_vertex_waits_only_for(resource, gt_vertex_is_absent_or_idle);
}

static void add_free_threads(struct gt_finding *finding, const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->role == GT_ROLE_APPLICATION && !thread->entry && thread->python->len &&
		    thread->wait != GT_WAIT_SERVER && !gt_thread_is_monitor(thread))
			gt_finding_add_thread(finding, process, thread);
}

/* An attach finds only the resources that are waited on. For the others, the node's op decides. */
static bool uses_accumulator(const struct gt_process *process, const struct gt_node *node)
{
	const struct gt_resource *resource = gt_process_resource(process, node->resource);
	return resource ? resource->kind == GT_RESOURCE_ACCUMULATOR : node->uses_accumulator;
}

static const struct gt_node *gradient_given_by(const struct gt_vertex *waiter)
{
	gt_each(struct gt_node, node, waiter->step->nodes)
		if (node->action == GT_ACTION_GIVE && node->state == GT_NODE_DONE &&
		    uses_accumulator(waiter->process, node))
			return node;
	return NULL;
}

static bool nobody_aggregates(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *vertex)
{
	(void)dependencies;
	if (vertex->kind != GT_VERTEX_SUPPLY || !has_no_helper(vertex) ||
	    !gradient_given_by(vertex))
		return false;
	gt_each(struct gt_step, step, vertex->process->steps)
		gt_each(struct gt_node, node, step->nodes)
			if (node->action == GT_ACTION_TAKE && node->state == GT_NODE_RUNNING &&
			    uses_accumulator(vertex->process, node))
				return false;
	return true;
}

static char *describe_not_taken(const struct gt_dependencies *dependencies,
				const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	gt_finding_add_evidence(
		finding,
		"Node %s has handed in its gradient, but no step takes gradients or feeds %s.",
		gradient_given_by(cause)->name, cause->resource->name);
	g_free(gt_blame_peers(finding, cause, gt_vertex_is_absent_or_idle));
	return g_strdup("waits for gradients to be applied, but nothing aggregates them");
}

const struct gt_rule gt_rule_gradients_not_taken = {
	.id = "gradients-not-taken",
	.traits = GT_RULE_OPEN_TO_ALL,
	.check = nobody_aggregates,
	.describe = describe_not_taken,
	.advice = "Run the step that takes the gradients and applies them, and keep its task "
		  "running.",
};

/* An iterator that is being destroyed waits for its pipeline outside any node. */
static bool is_iterating_caller(const struct gt_vertex *vertex)
{
	return vertex->kind == GT_VERTEX_THREAD && vertex->thread->entry &&
	       vertex->thread->stages->len && vertex->next->len;
}

static const struct gt_vertex *iterator_before(const struct gt_dependencies *dependencies,
					       const struct gt_vertex *vertex)
{
	for (; vertex; vertex = gt_dependencies_previous(dependencies, vertex))
		if (vertex->kind == GT_VERTEX_NODE ? vertex->node->action == GT_ACTION_ITERATE
						   : is_iterating_caller(vertex))
			return vertex;
	return NULL;
}

/* A thread that waits for another stage of the pipeline is not where the data runs out. */
static bool is_source_of_data(const struct gt_vertex *vertex)
{
	const struct gt_thread *thread = vertex->thread;
	if (vertex->kind != GT_VERTEX_THREAD || thread->owner != GT_ABSENT)
		return false;
	return thread->wait != GT_WAIT_CONDITION || thread->object != GT_OBJECT_NONE ||
	       (is_dead_end(vertex) &&
		(!thread->stages->len || gt_thread_is_in_python(vertex->process, thread)));
}

/* If the user's own code is stuck, the library's threads on the way are not the source. */
static bool source_has_run_dry(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *vertex)
{
	const struct gt_vertex *end = dependencies->end;
	bool ends_in_user_code = is_source_of_data(end) && gt_thread_runs_user_code(end->thread) &&
				 iterator_before(dependencies, end);
	return ends_in_user_code
		       ? vertex == end
		       : is_source_of_data(vertex) && iterator_before(dependencies, vertex);
}

/* "reads a pipe, in load, data.py:7". */
static char *describe_stuck_thread(const struct gt_vertex *wait)
{
	g_autofree char *what = gt_words_wait(wait->process, wait->thread);
	g_autofree char *place = gt_thread_is_in_python(wait->process, wait->thread)
					 ? gt_words_place(wait->process, wait->thread)
					 : NULL;
	return g_strconcat(what, place ? ", in " : NULL, place, NULL);
}

static const char *last_stage_before(const struct gt_dependencies *dependencies,
				     const struct gt_vertex *vertex)
{
	for (; vertex; vertex = gt_dependencies_previous(dependencies, vertex)) {
		const struct gt_thread *thread =
			vertex->kind == GT_VERTEX_STEP
				? gt_process_thread(vertex->process, vertex->step->caller)
				: vertex->thread;
		if (thread && thread->stages->len)
			return ((struct gt_stage *)thread->stages->pdata[thread->stages->len - 1])
				->name;
	}
	return NULL;
}

static void add_far_ends(struct gt_finding *finding, const struct gt_vertex *wait)
{
	gt_finding_add_thread(finding, wait->process, wait->thread);
	gt_each(struct gt_vertex, peer, wait->next) {
		const struct gt_thread *main_thread =
			gt_process_thread(peer->process, peer->process->pid);
		if (peer->kind == GT_VERTEX_PROCESS && main_thread) {
			gt_blame_process_of(finding, peer);
			gt_finding_add_thread(finding, peer->process, main_thread);
		}
	}
	if (!finding->suspects->len)
		gt_blame_process_of(finding, wait);
	add_free_threads(finding, wait->process);
}

static char *describe_starved(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	add_far_ends(finding, cause);
	const char *stage = last_stage_before(dependencies, cause);
	const struct gt_process *owner = iterator_before(dependencies, cause)->process;
	g_autofree char *pipeline = gt_words_pipeline(dependencies->root->process, owner);
	g_autofree char *wait = describe_stuck_thread(cause),
			*helper = gt_words_process(cause->process);
	return g_strdup_printf("waits for %s, whose %s%s %s%s%s%s", pipeline,
			       stage ? stage : "source", stage ? " stage" : "",
			       owner == cause->process ? "" : "waits for ",
			       owner == cause->process ? "" : helper,
			       owner == cause->process ? "" : ", which ", wait);
}

const struct gt_rule gt_rule_input_starved = {
	.id = "input-starved",
	.traits = GT_RULE_OPEN_TO_ALL,
	.check = source_has_run_dry,
	.describe = describe_starved,
	.advice = "Check that whatever feeds that source is still alive, and make it signal the "
		  "end of the "
		  "data, also when it fails.",
};

static bool is_unfed(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind == GT_VERTEX_SUPPLY && has_no_helper(vertex);
}

static char *describe_unserved(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	const struct gt_resource *resource = cause->resource;
	const char *verb = cause->kind == GT_VERTEX_SPACE ? "drain" : "feed";
	const char *known = cause->kind == GT_VERTEX_SPACE ? resource->taker : resource->giver;
	if (resource->kind == GT_RESOURCE_MUTEX)
		verb = "release";
	else if (known)
		gt_finding_add_evidence(
			finding,
			"Node %s could %s it and has been run before, but no step runs it now.",
			known, verb);
	else
		gt_finding_add_evidence(
			finding,
			"No running step would %s it, and no earlier one is known to have.", verb);
	g_free(gt_blame_peers(finding, cause, gt_vertex_is_absent_or_idle));
	add_free_threads(finding, cause->process);
	g_autofree char *name = gt_words_resource_name(resource);
	return g_strdup_printf("waits on %s, which nothing %ss", name, verb);
}

const struct gt_rule gt_rule_resource_not_fed = {
	.id = "resource-not-fed",
	.traits = GT_RULE_OPEN_TO_ALL,
	.check = is_unfed,
	.describe = describe_unserved,
	.advice = "Run the step that fills it as often as the one that takes from it. Close a "
		  "queue when its producer ends.",
};

static bool is_undrained(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind == GT_VERTEX_SPACE && has_no_helper(vertex);
}

const struct gt_rule gt_rule_resource_not_drained = {
	.id = "resource-not-drained",
	.traits = GT_RULE_OPEN_TO_ALL,
	.check = is_undrained,
	.describe = describe_unserved,
	.advice = "Start the consumer first, fill it from another thread, or raise its capacity. "
		  "Cancel "
		  "pending enqueues when the consumer ends.",
};

static bool blocks_in_kernel(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *vertex)
{
	if (vertex->kind == GT_VERTEX_NODE)
		return is_dead_end(vertex) && !gt_vertex_is_exchange(vertex);
	const struct gt_vertex *kernel = gt_dependencies_last_node(dependencies, vertex);
	return is_source_of_data(vertex) && kernel && kernel->process == vertex->process &&
	       !kernel->node->resource && kernel->node->action != GT_ACTION_COLLECTIVE;
}

static char *describe_kernel(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *cause, struct gt_finding *finding)
{
	const struct gt_vertex *kernel = gt_dependencies_last_node(dependencies, cause);
	bool is_own = kernel->process == dependencies->root->process;
	if (cause->thread)
		add_far_ends(finding, cause);
	else if (!is_own)
		gt_blame_process_of(finding, cause);
	g_autofree char *node = gt_words_node(kernel->node),
			*owner = gt_words_process(kernel->process);
	g_autofree char *wait =
		cause->thread ? describe_stuck_thread(cause) : g_strdup("has not called back");
	return g_strdup_printf("waits for %s%s%s, which %s", node, is_own ? "" : " of ",
			       is_own ? "" : owner, wait);
}

const struct gt_rule gt_rule_kernel_blocked = {
	.id = "kernel-blocked",
	.traits = GT_RULE_OPEN_TO_ALL,
	.check = blocks_in_kernel,
	.describe = describe_kernel,
	.advice = "Find out why what it waits for does not come, and give that wait a timeout. An "
		  "asynchronous kernel must call done() on every path.",
};

static bool is_in_loop(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind == GT_VERTEX_NODE && vertex->node->loop;
}

static char *describe_loop(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	gt_each(struct gt_node, node, cause->step->nodes) {
		const struct gt_node *condition = gt_step_input(cause->step, node, 0);
		if (node->action == GT_ACTION_LOOP_TEST &&
		    g_strcmp0(node->loop, cause->node->loop) == 0 && condition) {
			gt_finding_add_evidence(finding,
						"The loop ends when node %s (%s) gives false.",
						condition->name, condition->op);
			gt_text_add_once(finding->nodes, condition->name);
			if (node->runs != GT_ABSENT)
				gt_finding_add_evidence(finding,
							"It has gone round %" PRId64 " times.",
							node->runs);
		}
	}
	return g_strdup_printf("keeps going round loop %s within one step", cause->node->loop);
}

const struct gt_rule gt_rule_loop_not_ending = {
	.id = "loop-not-ending",
	.check = is_in_loop,
	.describe = describe_loop,
	.advice = "If a step should not take this long, check the loop's condition for NaN or "
		  "overflow, and limit the number of iterations.",
};

static const struct gt_stage *find_strict_filter(const struct gt_vertex *vertex)
{
	const struct gt_thread *thread =
		vertex->kind == GT_VERTEX_STEP
			? gt_process_thread(vertex->process, vertex->step->caller)
			: vertex->thread;
	for (unsigned i = 0; thread && i < thread->stages->len; i++) {
		const struct gt_stage *stage = thread->stages->pdata[i];
		if (stage->passed == 0 && stage->dropped >= FEWEST_DROPPED)
			return stage;
	}
	return NULL;
}

static bool drops_everything(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *vertex)
{
	(void)dependencies;
	return find_strict_filter(vertex);
}

static char *describe_filter(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *cause, struct gt_finding *finding)
{
	const struct gt_stage *stage = find_strict_filter(cause);
	gt_finding_add_evidence(finding, "It has dropped all %" PRId64 " so far.", stage->dropped);
	g_autofree char *pipeline = gt_words_pipeline(dependencies->root->process, cause->process);
	return g_strdup_printf("waits for %s, in which no element passes the %s stage", pipeline,
			       stage->name);
}

const struct gt_rule gt_rule_filter_drops_all = {
	.id = "filter-drops-all",
	.check = drops_everything,
	.describe = describe_filter,
	.advice = "Check the filter's condition. Filter before repeating the data, so that an "
		  "empty result ends the epoch.",
};

static bool is_overdue(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	const struct gt_step *step = vertex->step;
	// The longest run is usually the first, which compiles and allocates.
	return vertex->kind == GT_VERTEX_STEP && step->good_runs >= FEWEST_RUNS_TO_JUDGE_BY &&
	       step->usual_ns > 0 && step->age_ns / OVERDUE_FROM_TIMES > step->usual_ns &&
	       step->age_ns / 2 > step->longest_ns;
}

static char *describe_overrun(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	g_autofree char *longest = gt_text_duration(MAX(cause->step->longest_ns, 0));
	gt_finding_add_evidence(finding, "The longest of its %" PRId64 " good runs took %s.",
				cause->step->good_runs, longest);
	g_autofree char *overrun = gt_words_overrun(cause->step);
	return g_strdup_printf("is in a step that %s", overrun);
}

const struct gt_rule gt_rule_step_overrun = {
	.id = "step-overrun",
	.check = is_overdue,
	.describe = describe_overrun,
	.advice = "Unless this step has more to do than the others, find out what is new about its "
		  "input, and why the node that is at work does not finish.",
};
