#include "inspector/source/watch.h"

#include "common/target/procfs.h"

enum sameness {
	ANOTHER_CALL,
	LIKE_CALL, /**< One long call, or one of many that are made from the same line. */
	SAME_CALL,
};

struct counters {
	int64_t cpu_ns, switches;
};

struct gt_watch {
	int pid;
	int64_t began_ns, lasted_ns;
	GHashTable *before, *after; /**< Counters by tid. */
};

static GHashTable *read_counters(int pid)
{
	GHashTable *table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) tids = gt_proc_numbers("%d/task", pid);
	for (unsigned i = 0; i < tids->len; i++) {
		int tid = g_array_index(tids, int, i), local_tid;
		struct gt_proc_stat stat;
		struct counters counters;
		if (!gt_proc_stat(pid, tid, &stat) ||
		    !gt_proc_thread_status(pid, tid, &local_tid, &counters.switches))
			continue;
		counters.cpu_ns = stat.cpu_ns;
		g_hash_table_insert(table, GINT_TO_POINTER(tid),
				    g_memdup2(&counters, sizeof counters));
	}
	return table;
}

struct gt_watch *gt_watch_begin(int pid)
{
	struct gt_watch *watch = g_new(struct gt_watch, 1);
	*watch = (struct gt_watch){ .pid = pid,
				    .began_ns = gt_now_ns(),
				    .before = read_counters(pid) };
	return watch;
}

void gt_watch_end(struct gt_watch *watch)
{
	g_clear_pointer(&watch->after, g_hash_table_unref);
	watch->after = read_counters(watch->pid);
	watch->lasted_ns = gt_now_ns() - watch->began_ns;
}

void gt_watch_resume(struct gt_watch *watch, const struct gt_process *seen)
{
	g_autoptr(GHashTable) settled = read_counters(watch->pid);
	gt_each(struct gt_thread, thread, seen->threads) {
		const void *tid = GINT_TO_POINTER(thread->tid);
		struct counters *before = g_hash_table_lookup(watch->before, tid);
		const struct counters *after = g_hash_table_lookup(watch->after, tid),
				      *now = g_hash_table_lookup(settled, tid);
		if (thread->was_stopped && before && after && now)
			before->switches += now->switches - after->switches;
	}
}

void gt_watch_free(struct gt_watch *watch)
{
	if (!watch)
		return;
	g_hash_table_unref(watch->before);
	g_clear_pointer(&watch->after, g_hash_table_unref);
	g_free(watch);
}

static void count(const struct gt_watch *watch, const struct gt_thread *earlier,
		  struct gt_thread *thread)
{
	static const struct counters at_birth = { 0, -1 }; // starting counts as waking
	const struct counters *before =
		g_hash_table_lookup(watch->before, GINT_TO_POINTER(thread->tid));
	const struct counters *after =
		g_hash_table_lookup(watch->after, GINT_TO_POINTER(thread->tid));
	before = before ? before : &at_birth;
	thread->cpu_ns = after ? after->cpu_ns - before->cpu_ns : 0;
	thread->wakeups = after ? after->switches - before->switches : 1;
	// If the first look had to stop the thread, the kernel's record starts there.
	if (earlier && thread->wakeups == 0 && earlier->blocked_ns != GT_ABSENT)
		thread->blocked_ns =
			MAX(thread->blocked_ns, earlier->blocked_ns + watch->lasted_ns);
}

static bool run_the_same_nodes(const struct gt_step *earlier, const struct gt_step *later)
{
	for (unsigned i = 0; i < later->nodes->len; i++) {
		const struct gt_node *then = gt_at(earlier->nodes, i),
				     *now = later->nodes->pdata[i];
		if (!then || !g_str_equal(then->name, now->name) || then->needs != now->needs ||
		    (then->state == GT_NODE_RUNNING) != (now->state == GT_NODE_RUNNING))
			return false;
	}
	return true;
}

static const struct gt_step *same_step_in(const struct gt_process *process,
					  const struct gt_step *step)
{
	gt_each(struct gt_step, other, process->steps)
		if (other->address == step->address && other->id == step->id)
			return other;
	return NULL;
}

static bool same_python_stack(const struct gt_thread *earlier, const struct gt_thread *later)
{
	for (unsigned i = 0; i < later->python->len; i++) {
		const struct gt_python_frame *then = gt_at(earlier->python, i),
					     *now = later->python->pdata[i];
		if (!then || then->line != now->line || !g_str_equal(then->function, now->function))
			return false;
	}
	return earlier->python->len == later->python->len;
}

static enum sameness compare_calls(const struct gt_process *earlier, const struct gt_process *later,
				   const struct gt_thread *thread)
{
	const struct gt_thread *then = gt_process_thread(earlier, thread->tid);
	if (!then || g_strcmp0(then->entry, thread->entry) != 0)
		return ANOTHER_CALL;
	if (thread->call_ns != GT_ABSENT && then->call_ns != GT_ABSENT)
		return thread->calls == then->calls ? SAME_CALL : ANOTHER_CALL;
	if (then->step || thread->step)
		return then->step == thread->step ? SAME_CALL : ANOTHER_CALL;
	bool has_id = false;
	gt_each(struct gt_step, step, later->steps)
		if (step->caller == thread->tid && step->id) {
			if (same_step_in(earlier, step))
				return SAME_CALL;
			has_id = true;
		}
	if (has_id || !same_python_stack(then, thread))
		return ANOTHER_CALL;
	// With no step id, one call is told from the next by the thread's not having blocked anew.
	if (thread->wait == GT_WAIT_NONE || thread->wait == GT_WAIT_GIL)
		return LIKE_CALL;
	if (thread->wakeups == 0)
		return SAME_CALL;
	return thread->timeout_ns != GT_ABSENT ? LIKE_CALL : ANOTHER_CALL;
}

static bool have_grown(int64_t count_then, int64_t count_now)
{
	return count_then != GT_ABSENT && count_now != GT_ABSENT && count_now != count_then;
}

void gt_watch_compare(const struct gt_watch *watch, const struct gt_process *earlier,
		      struct gt_process *later)
{
	later->watched_ns = watch->lasted_ns;
	later->stopped_ns = MAX(later->stopped_ns, earlier->stopped_ns);
	gt_each(struct gt_thread, thread, later->threads) {
		const struct gt_thread *then = gt_process_thread(earlier, thread->tid);
		count(watch, then, thread);
		thread->finished_call = (thread->entry || (then && then->entry)) &&
					compare_calls(earlier, later, thread) == ANOTHER_CALL;
		if (earlier->progress != GT_ABSENT)
			thread->finished_call |= thread->calls > MAX(then ? then->calls : 0, 0);
	}
	gt_each(struct gt_step, step, later->steps) {
		const struct gt_step *then = same_step_in(earlier, step);
		step->moved = !then || !run_the_same_nodes(then, step) ||
			      have_grown(then->progress, step->progress);
	}
	gt_each(struct gt_resource, resource, later->resources) {
		const struct gt_resource *then = gt_process_resource(earlier, resource->name);
		resource->moved = then && (then->holds != resource->holds ||
					   have_grown(then->changes, resource->changes));
	}
}

static bool is_in_doubt(const struct gt_process *earlier, const struct gt_process *later,
			const struct gt_thread *thread)
{
	return thread->entry && !thread->finished_call &&
	       compare_calls(earlier, later, thread) == LIKE_CALL;
}

bool gt_watch_has_doubt(const struct gt_process *earlier, const struct gt_process *later)
{
	gt_each(struct gt_thread, thread, later->threads)
		if (is_in_doubt(earlier, later, thread))
			return true;
	return false;
}

/* A stack that was cut may have lost the very frames of the call. */
static bool is_seen_between_calls(const struct gt_process *glance, int64_t tid)
{
	const struct gt_thread *thread = gt_process_thread(glance, tid);
	const struct gt_stack *stack = thread ? gt_at(glance->stacks, thread->stack) : NULL;
	return stack && !stack->cut && !thread->entry;
}

void gt_watch_add_glance(const struct gt_process *earlier, struct gt_process *later,
			 const struct gt_process *glance)
{
	later->stopped_ns = MAX(later->stopped_ns, glance->stopped_ns);
	gt_each(struct gt_thread, thread, later->threads)
		if (is_in_doubt(earlier, later, thread))
			thread->finished_call = is_seen_between_calls(glance, thread->tid);
}
