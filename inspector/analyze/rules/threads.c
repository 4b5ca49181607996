/* Hangs among threads, locks and pools. */
#include "common/base/text.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/rules.h"

enum {
	MOST_NAMED = 4
};

static bool is_wait(const struct gt_vertex *vertex, enum gt_wait_kind kind)
{
	return vertex->kind == GT_VERTEX_THREAD && vertex->thread->wait == kind;
}

static bool lost_its_threads(const struct gt_dependencies *dependencies,
			     const struct gt_vertex *vertex)
{
	(void)dependencies;
	const struct gt_process *process = vertex->process;
	if (!process->forked || !gt_process_runs_graphs(process) || vertex->next->len)
		return false;
	if (vertex->kind == GT_VERTEX_POOL)
		return true;
	bool is_in_runtime = vertex->kind == GT_VERTEX_STEP || vertex->kind == GT_VERTEX_NODE ||
			     (is_wait(vertex, GT_WAIT_CONDITION) && vertex->thread->entry);
	// Without stacks, a pool's thread is recognised only once it has run a node.
	bool knows_threads = !gt_process_lacks_stacks(process) || process->threads->len == 1;
	return is_in_runtime && knows_threads && process->lost_threads;
}

static char *describe_fork(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	g_autofree char *name = gt_words_process(cause->process);
	gt_finding_add_suspect(finding, cause->process->pid, cause->process->task);
	gt_finding_add_evidence(finding,
				"%s was forked from pid %d and has only %u of the threads; fork() "
				"copies just the one that calls it.",
				name, (int)cause->process->parent, cause->process->threads->len);
	const struct gt_vocabulary *words = cause->process->vocabulary;
	const char *runtime = words ? words->name : "the runtime";
	if (cause->process != dependencies->root->process)
		return g_strdup_printf("waits for %s, which was forked after %s had started", name,
				       runtime);
	return g_strdup_printf(
		"was forked after %s had started, and waits for threads that it did not inherit",
		runtime);
}

const struct gt_rule gt_rule_fork_after_start = {
	.id = "fork-after-start",
	.traits = GT_RULE_CONCLUSIVE,
	.check = lost_its_threads,
	.describe = describe_fork,
	.advice = "Fork before the framework runs anything, or start children afresh with "
		  "multiprocessing.set_start_method(\"spawn\").",
};

/* GNU OpenMP keeps its team in a forked child, and waits for threads that only the parent has. */
static bool awaits_inherited_team(const struct gt_dependencies *dependencies,
				  const struct gt_vertex *vertex)
{
	(void)dependencies;
	const struct gt_process *process = vertex->process;
	if (!process->forked || !is_wait(vertex, GT_WAIT_CONDITION) ||
	    !gt_at(process->stacks, vertex->thread->stack))
		return false;
	gt_each(struct gt_thread, other, process->threads) {
		const struct gt_stack *stack = gt_at(process->stacks, other->stack);
		if (other != vertex->thread &&
		    (!stack || stack->cut || stack->kinds & GT_FRAME_OPENMP))
			return false;
	}
	// A kernel that blocks is called by OpenMP too, but there the wait is the kernel's own.
	const struct gt_stack *stack = process->stacks->pdata[vertex->thread->stack];
	gt_each(struct gt_frame, frame, stack->frames)
		if (!(frame->facts.kinds & GT_FRAME_SYSTEM))
			return frame->facts.kinds & GT_FRAME_OPENMP;
	return false;
}

static char *describe_team(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	g_autofree char *name = gt_words_process(cause->process);
	gt_blame_process_of(finding, cause);
	gt_finding_add_evidence(
		finding, "%s was forked from pid %d, and no other thread of it belongs to OpenMP.",
		name, (int)cause->process->parent);
	bool is_own = cause->process == dependencies->root->process;
	return g_strdup_printf("%s%s%swas forked after OpenMP had started, and waits for threads "
			       "that it did not inherit",
			       is_own ? "" : "waits for ", is_own ? "" : name,
			       is_own ? "" : ", which ");
}

const struct gt_rule gt_rule_openmp_after_fork = {
	.id = "fork-after-start",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_ANY_THREAD,
	.check = awaits_inherited_team,
	.describe = describe_team,
	.advice = "Start children afresh with multiprocessing.set_start_method(\"spawn\"), or set "
		  "OMP_NUM_THREADS=1.",
};

static bool owner_is_gone(const struct gt_dependencies *dependencies,
			  const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind == GT_VERTEX_THREAD && vertex->thread->owner_gone &&
	       gt_vertex_motion(vertex) == GT_STILL;
}

static char *describe_owner_gone(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *cause, struct gt_finding *finding)
{
	if (cause->process->forked)
		gt_finding_add_evidence(
			finding,
			"The process was forked, perhaps while another thread held the lock.");
	gt_blame_process_of(finding, cause);
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread);
	g_autofree char *who = gt_words_other_thread(dependencies->root->process, cause);
	if (cause->process != dependencies->root->process)
		return g_strdup_printf("waits for %s, which %s, whose owner no longer exists", who,
				       wait);
	return g_strdup_printf("%s, whose owner no longer exists", wait);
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

static char *lock_name(const struct gt_vertex *vertex)
{
	if (vertex->resource)
		return vertex->resource->kind == GT_RESOURCE_MUTEX
			       ? g_strdup(vertex->resource->name)
			       : NULL;
	return vertex->kind == GT_VERTEX_THREAD ? gt_words_lock(vertex->thread) : NULL;
}

static bool is_python_lock(const struct gt_vertex *vertex)
{
	return vertex->kind == GT_VERTEX_THREAD && vertex->thread->object == GT_OBJECT_LOCK;
}

/* A cycle of lock owners is a deadlock. One through a queue, a process or a timeout may end. */
static bool has_only_owners(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *vertex)
{
	g_autoptr(GPtrArray) cycle = gt_dependencies_cycle(dependencies, vertex);
	gt_each(struct gt_vertex, member, cycle) {
		bool is_owned = member->kind != GT_VERTEX_THREAD ||
				(!member->possible->len && gt_vertex_motion(member) == GT_STILL);
		if (!is_owned || member->kind == GT_VERTEX_PROCESS ||
		    member->kind == GT_VERTEX_POOL ||
		    (member->resource && member->resource->kind != GT_RESOURCE_MUTEX))
			return false;
	}
	return true;
}

static bool is_lock(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	g_autofree char *name = lock_name(vertex);
	return name && !is_python_lock(vertex) && has_only_owners(dependencies, vertex);
}

static char *describe_lock_cycle(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *cause, struct gt_finding *finding)
{
	g_autoptr(GPtrArray) cycle = gt_dependencies_cycle(dependencies, cause);
	g_autoptr(GPtrArray) locks = g_ptr_array_new_with_free_func(g_free);
	unsigned count = 0;
	gt_each(struct gt_vertex, member, cycle) {
		g_autofree char *name = lock_name(member);
		count += name != NULL;
		if (name && locks->len <= MOST_NAMED)
			gt_text_add_once(locks, name);
		if (name)
			gt_blame_process_of(finding, member);
	}
	g_autofree char *names = count > MOST_NAMED || locks->len < count
					 ? g_strdup_printf("%u locks", count)
					 : gt_text_list(locks, MOST_NAMED);
	if (count == 1)
		return g_strdup_printf(
			"is deadlocked: %s will be released only after it has been taken again",
			names);
	return g_strdup_printf("is deadlocked: %s are taken in conflicting orders", names);
}

#define LOCK_ORDER_ADVICE                                                                          \
	"Take the locks in the same order everywhere, or guard both things with one lock."
#define PYTHON_LOCK_ADVICE                                                                         \
	"Take locks in one order, release them with `with`, and use an RLock where a thread may "  \
	"come back for one that it holds."

const struct gt_rule gt_rule_lock_cycle = {
	.id = "lock-cycle",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_ANY_THREAD | GT_RULE_CYCLE,
	.check = is_lock,
	.describe = describe_lock_cycle,
	.advice = LOCK_ORDER_ADVICE,
};

static bool is_owned_python_lock(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *vertex)
{
	return is_python_lock(vertex) && has_only_owners(dependencies, vertex);
}

const struct gt_rule gt_rule_python_lock_cycle = {
	.id = "python-lock-deadlock",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_ANY_THREAD | GT_RULE_CYCLE,
	.check = is_owned_python_lock,
	.describe = describe_lock_cycle,
	.advice = PYTHON_LOCK_ADVICE,
};

/* A file lock belongs to a whole process, so the holder's daemon threads are only bystanders. */
static bool is_file_lock(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	return is_wait(vertex, GT_WAIT_FILE_LOCK);
}

const struct gt_rule gt_rule_file_lock_cycle = {
	.id = "lock-cycle",
	.traits = GT_RULE_DESPITE_BYSTANDERS | GT_RULE_ANY_THREAD | GT_RULE_CYCLE,
	.check = is_file_lock,
	.describe = describe_lock_cycle,
	.advice = LOCK_ORDER_ADVICE,
};

static bool awaits_queued_task(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *vertex)
{
	(void)dependencies;
	if (vertex->kind != GT_VERTEX_THREAD || !vertex->thread->only_users)
		return false;
	gt_each(struct gt_vertex, worker, vertex->next)
		if (worker->kind != GT_VERTEX_THREAD || worker->thread->object != GT_OBJECT_FUTURE)
			return false;
	return true;
}

static char *describe_executor(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	gt_blame_process_of(finding, cause);
	if (cause->next->len == 1)
		return g_strdup(
			"is deadlocked: the only thread of an executor waits for a task that "
			"is queued behind its own");
	return g_strdup_printf("is deadlocked: all %u threads of an executor wait for tasks that "
			       "are queued behind their own",
			       cause->next->len);
}

const struct gt_rule gt_rule_executor_exhausted = {
	.id = "thread-pool-exhausted",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_CYCLE | GT_RULE_KEEPS_ADVICE,
	.check = awaits_queued_task,
	.describe = describe_executor,
	.advice = "Do not wait inside a task for another task of the same executor. Call the "
		  "function directly, or give the inner tasks an executor of their own.",
};

static bool gil_holder_is_blocked(const struct gt_dependencies *dependencies,
				  const struct gt_vertex *vertex)
{
	(void)dependencies;
	return is_wait(vertex, GT_WAIT_GIL) &&
	       gt_process_thread(vertex->process, vertex->thread->owner);
}

static char *describe_gil(const struct gt_dependencies *dependencies, const struct gt_vertex *cause,
			  struct gt_finding *finding)
{
	(void)dependencies;
	const struct gt_thread *holder = gt_process_thread(cause->process, cause->thread->owner);
	g_autofree char *name = gt_words_thread(cause->process, holder);
	gt_finding_add_thread(finding, cause->process, holder);
	gt_blame_process_of(finding, cause);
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

static bool is_pool(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	(void)dependencies;
	return vertex->kind == GT_VERTEX_POOL;
}

static char *describe_pool(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *cause, struct gt_finding *finding)
{
	(void)dependencies;
	unsigned size = gt_process_pool_size(cause->process, cause->step->pool_id);
	const char *name = cause->step->pool ? cause->step->pool : "?";
	gt_blame_process_of(finding, cause);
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
	.advice = "Do not run a step from inside a kernel. Otherwise give the pool more threads "
		  "than the number of kernels that block at once.",
};

/* Only a `with` block tells who holds a plain lock, but any thread may release one. */
static bool nobody_can_release(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *vertex)
{
	return vertex == dependencies->end && is_python_lock(vertex);
}

static char *describe_python_lock(const struct gt_dependencies *dependencies,
				  const struct gt_vertex *cause, struct gt_finding *finding)
{
	gt_blame_ended_children(finding, dependencies);
	gt_blame_process_of(finding, cause);
	if (cause->process->forked && cause->thread->wait != GT_WAIT_SEMAPHORE)
		gt_finding_add_evidence(finding,
					"The process was forked, perhaps while another thread "
					"held the lock. Start it with \"spawn\" instead.");
	gt_each(struct gt_vertex, vertex, dependencies->vertices)
		if (is_python_lock(vertex))
			gt_finding_add_thread(finding, vertex->process, vertex->thread);
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread);
	g_autofree char *who = gt_words_other_thread(dependencies->root->process, cause);
	return g_strconcat(cause == dependencies->root ? "" : "waits for ",
			   cause == dependencies->root ? "" : who,
			   cause == dependencies->root ? "" : ", which ", wait,
			   ", and no thread is left that could release it", NULL);
}

const struct gt_rule gt_rule_python_lock_deadlock = {
	.id = "python-lock-deadlock",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_NEEDS_PROOF,
	.check = nobody_can_release,
	.describe = describe_python_lock,
	.advice = PYTHON_LOCK_ADVICE,
};

/* If several parties could end a wait, a cycle is a deadlock only if none of them can act. */
static bool has_no_way_out(const struct gt_dependencies *dependencies,
			   const struct gt_vertex *vertex)
{
	if (vertex->kind != GT_VERTEX_THREAD && !vertex->resource && vertex->kind != GT_VERTEX_NODE)
		return false;
	// A consumer and the idle workers that would feed it form a cycle too, by design.
	if (dependencies->end->kind == GT_VERTEX_THREAD &&
	    dependencies->end == dependencies->root && dependencies->root->thread->object &&
	    dependencies->root->thread->object != GT_OBJECT_PROCESS)
		return false;
	for (unsigned i = 0; i < dependencies->needed; i++) {
		const struct gt_vertex *other = dependencies->vertices->pdata[i];
		if (!other->next->len && !other->also->len && !other->possible->len &&
		    other->process->state != GT_PROCESS_EXITED)
			return false;
	}
	return true;
}

static char *describe_cycle(const struct gt_dependencies *dependencies,
			    const struct gt_vertex *cause, struct gt_finding *finding)
{
	g_autoptr(GPtrArray) cycle = gt_dependencies_cycle(dependencies, cause);
	gt_each(struct gt_vertex, member, cycle)
		if (member->kind == GT_VERTEX_THREAD)
			gt_finding_add_thread(finding, member->process, member->thread);
	gt_blame_ended_children(finding, dependencies);
	gt_each(struct gt_vertex, member, cycle)
		if (is_wait(member, GT_WAIT_PIPE_WRITE) && member->next->len) {
			const struct gt_vertex *reader = member->next->pdata[0];
			g_autofree char *writer = gt_words_process(member->process),
					*name = gt_words_peer(reader);
			gt_blame_process_of(finding, reader);
			gt_text_replace(
				&finding->advice,
				g_strdup("Read a child's output before waiting for it to end, as "
					 "communicate() does, and empty its queue before join()."));
			return g_strdup_printf("is deadlocked: %s has filled a pipe, and %s waits "
					       "for it instead of reading",
					       writer, name);
		}
	gt_each(struct gt_vertex, member, cycle)
		gt_blame_process_of(finding, member);
	return g_strdup("is deadlocked: it depends on a circle of waits");
}

const struct gt_rule gt_rule_wait_cycle = {
	.id = "wait-cycle",
	.traits = GT_RULE_ANY_THREAD | GT_RULE_OPEN_TO_ALL | GT_RULE_CYCLE | GT_RULE_NEEDS_PROOF,
	.check = has_no_way_out,
	.describe = describe_cycle,
	.advice = "Break one link of the circle: put a first element in the queue, read a child's "
		  "output "
		  "before waiting for it, or close the pipe end that is not used.",
};
