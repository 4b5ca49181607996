/* Hangs among threads, locks and pools. */
#include "common/text.h"
#include "inspector/analyze/blame.h"
#include "inspector/analyze/motion.h"
#include "inspector/analyze/rules.h"
#include "inspector/analyze/words.h"

enum {
	MOST_NAMED = 4
};

static bool is_wait(const struct gt_vertex *vertex, enum gt_wait_kind kind)
{
	return vertex->kind == GT_VERTEX_THREAD && vertex->thread->wait == kind;
}

static bool lost_its_threads(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	const struct gt_process *process = vertex->process;
	if (!process->forked || !process->runtime || vertex->next->len)
		return false;
	if (vertex->kind == GT_VERTEX_POOL)
		return true;
	// Starting the runtime starts its pools, so a process in it that has none inherited it.
	bool is_in_runtime = vertex->kind == GT_VERTEX_STEP || vertex->kind == GT_VERTEX_NODE ||
			     (is_wait(vertex, GT_WAIT_CONDITION) && vertex->thread->entry);
	// Without stacks, a pool's thread is known as such only once it has run a node.
	bool knows_threads = !gt_process_lacks_stacks(process) || process->threads->len == 1;
	return is_in_runtime && knows_threads && gt_process_pool_size(process, 0) == 0;
}

static char *describe_fork(const struct gt_trail *trail, const struct gt_vertex *cause,
			   struct gt_finding *finding)
{
	g_autofree char *name = gt_words_process(cause->process);
	gt_finding_add_suspect(finding, cause->process->pid, cause->process->task);
	gt_finding_add_evidence(finding,
				"%s was forked from pid %d and has only %u of the threads; fork() "
				"copies just the one that calls it.",
				name, (int)cause->process->parent, cause->process->threads->len);
	if (cause->process != trail->root->process)
		return g_strdup_printf(
			"waits for %s, which was forked after TensorFlow had started", name);
	return g_strdup("was forked after TensorFlow had started, and waits for threads that it "
			"did not inherit");
}

const struct gt_rule gt_rule_fork_after_start = {
	.id = "fork-after-start",
	.traits = GT_RULE_CONCLUSIVE,
	.check = lost_its_threads,
	.describe = describe_fork,
	.advice = "Fork before TensorFlow runs anything, or start children afresh with "
		  "multiprocessing.set_start_method(\"spawn\").",
};

static bool owner_is_gone(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return is_wait(vertex, GT_WAIT_MUTEX) && vertex->thread->owner_gone;
}

static char *describe_owner_gone(const struct gt_trail *trail, const struct gt_vertex *cause,
				 struct gt_finding *finding)
{
	(void)trail;
	if (cause->process->forked)
		gt_finding_add_evidence(
			finding,
			"The process was forked, perhaps while another thread held the lock.");
	return g_strdup_printf("waits for mutex %s, whose owner no longer exists",
			       cause->thread->wait_name ? cause->thread->wait_name : "?");
}

const struct gt_rule gt_rule_lock_owner_gone = {
	.id = "lock-owner-gone",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_ANY_THREAD,
	.check = owner_is_gone,
	.describe = describe_owner_gone,
	.advice = "Release the lock on every way out of its thread, and do not fork while other "
		  "threads may "
		  "hold it.",
};

static const char *lock_name(const struct gt_vertex *vertex)
{
	if (vertex->resource)
		return vertex->resource->kind == GT_RESOURCE_MUTEX ? vertex->resource->name : NULL;
	if (is_wait(vertex, GT_WAIT_GIL))
		return "the GIL";
	return is_wait(vertex, GT_WAIT_MUTEX) ? vertex->thread->wait_name : NULL;
}

static bool is_lock(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	if (!lock_name(vertex))
		return false;
	// A cycle through a queue or a process has other ways out; one through owners has none.
	g_autoptr(GPtrArray) cycle = gt_trail_cycle(trail, vertex);
	gt_each(struct gt_vertex, member, cycle)
		if (member->kind == GT_VERTEX_PROCESS || member->kind == GT_VERTEX_POOL ||
		    (member->resource && !lock_name(member)))
			return false;
	return true;
}

static char *describe_lock_cycle(const struct gt_trail *trail, const struct gt_vertex *cause,
				 struct gt_finding *finding)
{
	(void)finding;
	g_autoptr(GPtrArray) cycle = gt_trail_cycle(trail, cause);
	g_autoptr(GPtrArray) locks = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_vertex, member, cycle)
		if (lock_name(member))
			gt_text_add_once(locks, lock_name(member));
	g_autofree char *names = gt_text_list(locks, MOST_NAMED);
	if (locks->len == 1)
		return g_strdup_printf(
			"is deadlocked: %s will be released only after it has been taken again",
			names);
	return g_strdup_printf("is deadlocked: %s are taken in conflicting orders", names);
}

const struct gt_rule gt_rule_lock_cycle = {
	.id = "lock-cycle",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_ANY_THREAD | GT_RULE_CYCLE,
	.check = is_lock,
	.describe = describe_lock_cycle,
	.advice =
		"Take the locks in the same order everywhere, or guard both things with one lock.",
};

static bool gil_holder_is_blocked(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return is_wait(vertex, GT_WAIT_GIL) &&
	       gt_process_thread(vertex->process, vertex->thread->owner);
}

static char *describe_gil(const struct gt_trail *trail, const struct gt_vertex *cause,
			  struct gt_finding *finding)
{
	(void)trail;
	const struct gt_thread *holder = gt_process_thread(cause->process, cause->thread->owner);
	g_autofree char *name = gt_words_thread(cause->process, holder);
	gt_finding_add_thread(finding, cause->process, holder);
	return g_strdup_printf("needs the GIL, which %s holds while it is blocked in native code",
			       name);
}

const struct gt_rule gt_rule_gil_held = {
	.id = "gil-held",
	.traits = GT_RULE_ANY_THREAD,
	.check = gil_holder_is_blocked,
	.describe = describe_gil,
	.advice = "Release the GIL around the blocking call: Py_BEGIN_ALLOW_THREADS, "
		  "py::gil_scoped_release, "
		  "or ctypes.CDLL instead of PyDLL.",
};

static bool is_pool(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	return vertex->kind == GT_VERTEX_POOL;
}

static char *describe_pool(const struct gt_trail *trail, const struct gt_vertex *cause,
			   struct gt_finding *finding)
{
	(void)trail;
	unsigned size = gt_process_pool_size(cause->process, cause->step->pool_id);
	const char *name = cause->step->pool ? cause->step->pool : "?";
	gt_each(struct gt_vertex, occupant, cause->next)
		if (occupant->node)
			gt_finding_add_evidence(finding, "Node %s occupies a thread of the pool.",
						occupant->node->name);
	if (size == 1)
		return g_strdup_printf(
			"has work queued for pool %s, whose only thread waits for that very work",
			name);
	return g_strdup_printf(
		"has work queued for pool %s, whose %u threads all wait for queued work", name,
		size);
}

const struct gt_rule gt_rule_thread_pool_exhausted = {
	.id = "thread-pool-exhausted",
	.traits = GT_RULE_CYCLE,
	.check = is_pool,
	.describe = describe_pool,
	.advice = "Do not run a step from inside a py_func. Otherwise raise "
		  "inter_op_parallelism_threads "
		  "above the number of kernels that block at once.",
};

/* Python's locks have no owner, but if every thread waits for ever, nobody is left to release one.
 */
static bool nobody_can_release(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	(void)trail;
	if (!is_wait(vertex, GT_WAIT_PYTHON_LOCK))
		return false;
	gt_each(struct gt_thread, thread, vertex->process->threads) {
		bool waits_within = thread->wait == GT_WAIT_PYTHON_LOCK ||
				    thread->wait == GT_WAIT_JOIN ||
				    thread->wait == GT_WAIT_CONDITION;
		if (thread->python->len &&
		    (!waits_within || thread->entry || thread->timeout_ns != GT_ABSENT ||
		     gt_thread_motion(vertex->process, thread, 0) != GT_STILL))
			return false;
	}
	return true;
}

static char *describe_python_lock(const struct gt_trail *trail, const struct gt_vertex *cause,
				  struct gt_finding *finding)
{
	(void)trail;
	gt_each(struct gt_thread, thread, cause->process->threads)
		if (thread->wait == GT_WAIT_PYTHON_LOCK)
			gt_finding_add_thread(finding, cause->process, thread);
	return g_strdup("waits for a Python lock, and no thread is left that could release it");
}

const struct gt_rule gt_rule_python_lock_deadlock = {
	.id = "python-lock-deadlock",
	.traits = GT_RULE_ANY_THREAD,
	.check = nobody_can_release,
	.describe = describe_python_lock,
	.advice = "Take locks in one order, release them with `with`, and use an RLock where a "
		  "thread may "
		  "come back for one that it holds.",
};

/* With a choice of who could end a wait, a cycle is a deadlock only if no choice leads out. */
static bool has_no_way_out(const struct gt_trail *trail, const struct gt_vertex *vertex)
{
	if (vertex->kind != GT_VERTEX_THREAD && !vertex->resource && vertex->kind != GT_VERTEX_NODE)
		return false;
	// Polling a pipe of one's own is how event loops wait for signals.
	if (vertex->kind == GT_VERTEX_THREAD && GT_MATCHES(vertex->thread->syscall, "*poll") &&
	    !vertex->next->len)
		return false;
	gt_each(struct gt_vertex, other, trail->vertices)
		if (!other->next->len && !other->also->len)
			return false;
	return true;
}

static char *describe_cycle(const struct gt_trail *trail, const struct gt_vertex *cause,
			    struct gt_finding *finding)
{
	g_autoptr(GPtrArray) cycle = gt_trail_cycle(trail, cause);
	gt_each(struct gt_vertex, member, cycle)
		if (member->kind == GT_VERTEX_THREAD)
			gt_finding_add_thread(finding, member->process, member->thread);
	return g_strdup("is deadlocked: it depends on a circle of waits");
}

const struct gt_rule gt_rule_wait_cycle = {
	.id = "wait-cycle",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_OPEN_TO_ALL | GT_RULE_CYCLE,
	.check = has_no_way_out,
	.describe = describe_cycle,
	.advice = "Break one link of the circle: put a first element in the queue, read a child's "
		  "output "
		  "before waiting for it, or close the pipe end that is not used.",
};
