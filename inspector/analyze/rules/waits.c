/* Waits that nothing can end any more, in Python or in the kernel, and those that are overdue. */
#include "common/base/text.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/graph/roles.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/rules.h"

enum {
	MOST_THREADS_SHOWN = 8
};

static bool is_final_wait(const struct gt_dependencies *dependencies,
			  const struct gt_vertex *vertex)
{
	return vertex == dependencies->end && vertex->kind == GT_VERTEX_THREAD &&
	       vertex->thread->wait != GT_WAIT_UNKNOWN;
}

static bool ends_on(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex,
		    enum gt_object_kind object)
{
	return is_final_wait(dependencies, vertex) && vertex->thread->object == object;
}

/* Adds as evidence where the threads are that might have ended the wait. */
static void add_other_threads(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	unsigned shown = 0;
	gt_each(struct gt_vertex, vertex, dependencies->vertices)
		if (vertex->kind == GT_VERTEX_THREAD && vertex != cause &&
		    vertex != dependencies->root && gt_thread_runs_user_code(vertex->thread) &&
		    shown++ < MOST_THREADS_SHOWN)
			gt_finding_add_thread(finding, vertex->process, vertex->thread);
	if (!shown && cause == dependencies->root && gt_thread_waits_within(cause->thread))
		gt_finding_add_evidence(finding, "No other thread runs any of your code.");
}

static char *describe_final_wait(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *cause, struct gt_finding *finding,
				 const char *outlook)
{
	gt_blame_ended_children(finding, dependencies);
	gt_blame_process_of(finding, cause);
	add_other_threads(dependencies, cause, finding);
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread);
	if (cause == dependencies->root)
		return g_strdup_printf("%s, and %s", wait, outlook);
	const struct gt_vertex *kernel = gt_dependencies_previous(dependencies, cause);
	bool is_own_kernel = kernel && kernel->kind == GT_VERTEX_NODE &&
			     kernel->process == dependencies->root->process;
	g_autofree char *who = is_own_kernel
				       ? gt_words_node(kernel->node)
				       : gt_words_other_thread(dependencies->root->process, cause);
	return g_strdup_printf("waits for %s, which %s, and %s", who, wait, outlook);
}

static bool blocks_the_exit(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *vertex)
{
	return vertex != dependencies->root && is_final_wait(dependencies, vertex) &&
	       dependencies->root->kind == GT_VERTEX_THREAD &&
	       gt_thread_is_exiting(dependencies->root->thread);
}

static char *describe_exit(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	gt_blame_ended_children(finding, dependencies);
	gt_blame_process_of(finding, cause);
	g_autofree char *who = gt_words_other_thread(dependencies->root->process, cause);
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread);
	return g_strdup_printf("has finished, but cannot exit before %s, which %s", who, wait);
}

const struct gt_rule gt_rule_exit_blocked = {
	.id = "exit-blocked",
	.traits = GT_RULE_ANY_THREAD,
	.check = blocks_the_exit,
	.describe = describe_exit,
	.advice = "Tell that thread or process to stop before the program ends, and join it. Or "
		  "start "
		  "it with daemon=True, so that the interpreter does not wait for it.",
};

static bool holds_up_a_batch(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *vertex)
{
	if (!is_final_wait(dependencies, vertex))
		return false;
	while ((vertex = gt_dependencies_previous(dependencies, vertex)))
		if (vertex->kind == GT_VERTEX_THREAD && vertex->thread->object == GT_OBJECT_BATCH)
			return true;
	return false;
}

static char *describe_loader(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *cause, struct gt_finding *finding)
{
	gt_blame_process_of(finding, cause);
	g_autofree char *who = gt_words_other_thread(dependencies->root->process, cause);
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread),
			*place = gt_words_place(cause->process, cause->thread);
	g_autofree char *name = gt_words_process_and_pid(cause->process),
			*where = gt_words_whereabouts(cause->process, cause->thread);
	gt_finding_add_evidence(finding, "%s %s.", name, where);
	return g_strdup_printf("has a stuck loader: %s %s%s%s", who, wait, place ? ", in " : "",
			       place ? place : "");
}

const struct gt_rule gt_rule_loader_stuck = {
	.id = "loader-stuck",
	.traits = GT_RULE_ANY_THREAD,
	.check = holds_up_a_batch,
	.describe = describe_loader,
	.advice = "Find out why that wait does not end, and give it a timeout.",
};

static bool has_lost_a_task(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *vertex)
{
	return ends_on(dependencies, vertex, GT_OBJECT_POOL_RESULT);
}

static char *describe_lost_task(const struct gt_dependencies *dependencies,
				const struct gt_vertex *cause, struct gt_finding *finding)
{
	gt_finding_add_evidence(finding, "A pool replaces a worker that dies, but does not run its "
					 "task again, and raises no error.");
	return describe_final_wait(dependencies, cause, finding, "no worker has the task any more");
}

const struct gt_rule gt_rule_pool_task_lost = {
	.id = "pool-task-lost",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_NEEDS_PROOF,
	.check = has_lost_a_task,
	.describe = describe_lost_task,
	.advice = "Look in dmesg for a worker that crashed or was killed for its memory. Use "
		  "concurrent.futures.ProcessPoolExecutor, which raises BrokenProcessPool then.",
};

static bool is_stuck_loop(const struct gt_dependencies *dependencies,
			  const struct gt_vertex *vertex)
{
	return ends_on(dependencies, vertex, GT_OBJECT_EVENT_LOOP);
}

static char *describe_loop(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	return describe_final_wait(dependencies, cause, finding,
				   "no timer, connection or thread will wake it");
}

const struct gt_rule gt_rule_event_loop_stuck = {
	.id = "event-loop-stuck",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_NEEDS_PROOF,
	.check = is_stuck_loop,
	.describe = describe_loop,
	.advice = "The tasks wait for each other, or for one that has failed. Take asyncio's locks "
		  "in one order, await every task that you create, and bound waits with "
		  "asyncio.wait_for().",
};

static bool is_unfed(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	return ends_on(dependencies, vertex, GT_OBJECT_EMPTY_QUEUE);
}

static char *describe_unfed(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *cause, struct gt_finding *finding)
{
	return describe_final_wait(dependencies, cause, finding,
				   "nothing is left that would put one in");
}

const struct gt_rule gt_rule_queue_not_fed = {
	.id = "queue-not-fed",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_NEEDS_PROOF,
	.check = is_unfed,
	.describe = describe_unfed,
	.advice =
		"Look in the job's output for the error that ended the producer. Have it put an "
		"end marker or its exception on the queue in a `finally`, or give get() a timeout.",
};

static bool is_undrained(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	return ends_on(dependencies, vertex, GT_OBJECT_FULL_QUEUE) ||
	       ends_on(dependencies, vertex, GT_OBJECT_QUEUE_TASKS);
}

static char *describe_undrained(const struct gt_dependencies *dependencies,
				const struct gt_vertex *cause, struct gt_finding *finding)
{
	return describe_final_wait(dependencies, cause, finding, "no consumer is at work on it");
}

const struct gt_rule gt_rule_queue_not_drained = {
	.id = "queue-not-drained",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_NEEDS_PROOF,
	.check = is_undrained,
	.describe = describe_undrained,
	.advice =
		"Look in the job's output for the error that ended the consumer. Stop the producer "
		"when the consumer ends, and call task_done() in a `finally`.",
};

static char *describe_endless(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	bool is_parked = cause->thread->wait == GT_WAIT_SLEEP ||
			 cause->thread->object == GT_OBJECT_UNSHARED_EVENT;
	return describe_final_wait(dependencies, cause, finding,
				   is_parked ? "nothing else could end the wait"
					     : "nothing is left that could end that wait");
}

const struct gt_rule gt_rule_wait_cannot_end = {
	.id = "wait-cannot-end",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_NEEDS_PROOF,
	.check = is_final_wait,
	.describe = describe_endless,
	.advice =
		"Find out why the thread or process that should end this wait has not: look for an "
		"error in the job's output. Release, set or reply in a `finally`, and give the "
		"wait "
		"a timeout.",
};

static bool is_any(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	(void)vertex;
	return true;
}

static const char *advice_for(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->mount)
		return "Check that the server of that mount is up and can be reached.";
	if (thread->wait == GT_WAIT_FILE)
		return "Check the device or the file system. A FIFO opens only once its other end "
		       "does.";
	if (thread->wait == GT_WAIT_SOCKET || thread->wait == GT_WAIT_NETWORK)
		return "Check the server at the other end, and give the request a timeout.";
	if (gt_thread_is_blocked_in(process, thread, GT_FRAME_DEVICE))
		return "The GPU has not finished what was queued before this line. Look for Xid "
		       "errors in dmesg, and run again with CUDA_LAUNCH_BLOCKING=1, which stops at "
		       "the line that starts the kernel.";
	if (thread->wait == GT_WAIT_SPIN || (thread->wait == GT_WAIT_CONDITION && !thread->object))
		return "graphtop cannot follow this library's wait. If it is a collective, compare "
		       "the "
		       "lines at which the job's processes are.";
	return NULL;
}

/* The device may be in a collective that cannot be seen, so a rank that is elsewhere is a lead. */
static void add_other_ranks(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *cause, struct gt_finding *finding)
{
	unsigned shown = 0;
	gt_each(struct gt_process, process, dependencies->graph->snapshot->processes) {
		const struct gt_thread *thread = gt_process_thread(process, process->pid);
		if (thread && process->cluster &&
		    g_strcmp0(process->cluster, cause->process->cluster) == 0 &&
		    process != dependencies->root->process && thread->wait != GT_WAIT_SPIN &&
		    shown++ < MOST_THREADS_SHOWN)
			gt_finding_add_thread(finding, process, thread);
	}
}

static char *describe_overdue(const struct gt_dependencies *dependencies,
			      const struct gt_vertex *cause, struct gt_finding *finding)
{
	if (cause->kind != GT_VERTEX_THREAD)
		return g_strdup("waits for a step that has not moved");
	gt_blame_ended_children(finding, dependencies);
	if (cause->process != dependencies->root->process)
		gt_blame_process_of(finding, cause);
	if (cause->thread->wait == GT_WAIT_SPIN)
		add_other_ranks(dependencies, cause, finding);
	if (advice_for(cause->process, cause->thread) &&
	    g_str_equal(finding->advice, gt_rule_wait_overdue.advice))
		gt_text_replace(&finding->advice,
				g_strdup(advice_for(cause->process, cause->thread)));
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread);
	g_autofree char *who = gt_words_other_thread(dependencies->root->process, cause);
	return cause == dependencies->root || cause->thread == dependencies->root->thread
		       ? g_steal_pointer(&wait)
		       : g_strdup_printf("waits for %s, which %s", who, wait);
}

const struct gt_rule gt_rule_wait_overdue = {
	.id = "wait-overdue",
	.traits = GT_RULE_ANY_THREAD,
	.check = is_any,
	.describe = describe_overdue,
	.advice = "Find out why the end of the chain does not go on, and give that wait a timeout.",
};
