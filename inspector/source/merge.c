#include "inspector/source/merge.h"

#include "common/elf/demangle.h"
#include "common/freestanding/glob.h"
#include "common/freestanding/slots/layout.h"
#include "common/process/procfs.h"
#include "inspector/model/flow.h"

#define TAKE(to, from, member)                                                                     \
	do {                                                                                       \
		void *given_up = (to)->member;                                                     \
		(to)->member = (from)->member;                                                     \
		(from)->member = given_up;                                                         \
	} while (0)

static int64_t outer_tid(GHashTable *tids, int64_t local_tid)
{
	void *tid = g_hash_table_lookup(tids, GINT_TO_POINTER(local_tid));
	return tid ? GPOINTER_TO_INT(tid) : GT_ABSENT;
}

static void translate_tids(struct gt_process *reported, GHashTable *tids)
{
	gt_each(struct gt_thread, thread, reported->threads)
		thread->tid = outer_tid(tids, thread->tid);
	gt_process_forget_thread_index(reported);
	gt_each(struct gt_step, step, reported->steps) {
		step->caller = outer_tid(tids, step->caller);
		gt_each(struct gt_node, node, step->nodes)
			node->tid = outer_tid(tids, node->tid);
	}
}

/* The runtime's server thread wakes to answer us, which must not count as the job's progress. */
static void drop_server_thread(struct gt_process *seen)
{
	for (unsigned i = seen->threads->len; i-- > 0;) {
		const struct gt_thread *thread = seen->threads->pdata[i];
		if (g_strcmp0(thread->name, GT_SERVER_THREAD_NAME) == 0)
			g_ptr_array_remove_index(seen->threads, i);
	}
}

static bool is_the_same_step(const struct gt_step *seen, const struct gt_step *reported)
{
	if ((seen->id && seen->id != reported->id) || seen->nodes->len != reported->nodes->len)
		return false;
	for (unsigned i = 0; i < seen->nodes->len; i++) {
		const struct gt_node *ours = seen->nodes->pdata[i],
				     *theirs = reported->nodes->pdata[i];
		if (!g_str_equal(ours->name, theirs->name) ||
		    (!seen->id && ours->tid != GT_ABSENT && ours->tid != theirs->tid))
			return false;
	}
	return true;
}

static void enrich_step(struct gt_step *seen, struct gt_step *reported)
{
	seen->graph = reported->graph;
	seen->ordinal = reported->ordinal;
	seen->good_runs = reported->good_runs;
	seen->last_good_id = reported->last_good_id;
	seen->age_ns = reported->age_ns;
	seen->usual_ns = reported->usual_ns;
	seen->longest_ns = reported->longest_ns;
	seen->progress = reported->progress;
	TAKE(seen, reported, label);
	for (unsigned i = 0; i < seen->nodes->len; i++) {
		struct gt_node *node = seen->nodes->pdata[i], *told = reported->nodes->pdata[i];

		node->age_ns = node->state == GT_NODE_RUNNING ? told->age_ns : GT_ABSENT;
		node->usual_ns = told->usual_ns;
		node->runs = told->runs;
		node->branch = told->branch;
		if (node->state != GT_NODE_RUNNING && told->state == GT_NODE_DEAD)
			node->state = GT_NODE_DEAD;
	}
}

static void correct_node(struct gt_process *seen, struct gt_process *reported, struct gt_node *node,
			 struct gt_node *told)
{
	bool was_missed = told->state == GT_NODE_RUNNING && node->state != GT_NODE_RUNNING;
	node->state = told->state;
	if (!was_missed)
		return;
	node->tid = told->tid;
	node->depth = told->tid == GT_ABSENT ? GT_ABSENT : INT32_MAX; // innermost
	if (!node->resource)
		TAKE(node, told, resource);
	unsigned index;
	if (!gt_process_resource(seen, node->resource) &&
	    g_ptr_array_find(reported->resources, gt_process_resource(reported, node->resource),
			     &index))
		g_ptr_array_add(seen->resources,
				g_ptr_array_steal_index(reported->resources, index));
}

/* Where memory showed more or fewer kernels than the executor counts, the report is exact. */
static void correct_step(struct gt_process *seen, struct gt_process *reported, struct gt_step *step,
			 const struct gt_step *told)
{
	g_autoptr(GPtrArray) running = gt_step_nodes_in(step, GT_NODE_RUNNING);
	g_autoptr(GPtrArray) told_running = gt_step_nodes_in(told, GT_NODE_RUNNING);
	if (running->len == step->outstanding || !told_running->len)
		return;
	step->uncertain = false;
	for (unsigned i = 0; i < step->nodes->len; i++)
		correct_node(seen, reported, step->nodes->pdata[i], told->nodes->pdata[i]);
}

static void enrich_steps(struct gt_process *seen, struct gt_process *reported)
{
	gt_each(struct gt_step, step, seen->steps)
		gt_each(struct gt_step, told, reported->steps)
			if (is_the_same_step(step, told)) {
				correct_step(seen, reported, step, told);
				enrich_step(step, told);
				g_ptr_array_remove(reported->steps, told);
				break;
			}
}

static bool runs_a_node(const struct gt_process *process, const struct gt_thread *thread)
{
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes)
			if (node->tid == thread->tid)
				return true;
	return false;
}

static void adopt_thread(const struct gt_process *seen, struct gt_thread *thread,
			 struct gt_thread *told)
{
	thread->role = thread->role == GT_ROLE_FEEDER ? thread->role : told->role;
	thread->entry_depth = told->entry_depth;
	thread->step = told->step;
	thread->pool_id = told->pool_id;
	TAKE(thread, told, entry);
	TAKE(thread, told, pool);
	if (told->wait != GT_WAIT_UNKNOWN && thread->wait != GT_WAIT_NONE) {
		thread->wait = told->wait;
		thread->owner = thread->timeout_ns = GT_ABSENT;
		g_array_set_size(thread->peers, 0);
	} else if (thread->wait == GT_WAIT_UNKNOWN && !runs_a_node(seen, thread)) {
		// A thread that is blocked outside any kernel is waiting in the runtime itself.
		if (thread->entry)
			thread->wait = GT_WAIT_CONDITION;
		else if (thread->role == GT_ROLE_POOL)
			thread->wait = GT_WAIT_WORK;
	}
}

static void demangle_kernels(const GPtrArray *steps)
{
	gt_each(struct gt_step, step, steps)
		gt_each(struct gt_node, node, step->nodes)
			if (GT_MATCHES(node->kernel, "_Z*")) {
				g_autofree char *symbol = node->kernel;
				node->kernel = gt_demangle_short(symbol);
			}
}

static void adopt_steps(struct gt_process *seen, struct gt_process *reported)
{
	TAKE(seen, reported, runtime);
	TAKE(seen, reported, steps);
	TAKE(seen, reported, resources);
	demangle_kernels(seen->steps);
	if (reported->members->len || !seen->members->len) {
		TAKE(seen, reported, task);
		TAKE(seen, reported, members);
	}
	gt_each(struct gt_thread, told, reported->threads) {
		struct gt_thread *thread = gt_process_thread(seen, told->tid);
		if (thread)
			adopt_thread(seen, thread, told);
	}
	seen->incomplete |= reported->incomplete;
}

void gt_merge_report_by(struct gt_process *seen, struct gt_process *reported, GHashTable *tids)
{
	drop_server_thread(seen);
	translate_tids(reported, tids);
	// Memory shows more of a runtime that a decoder understands: levels, pipelines, pools.
	if (seen->runtime && seen->finished_work == GT_ABSENT && !seen->incomplete && !seen->spared)
		enrich_steps(seen, reported);
	else
		adopt_steps(seen, reported);
	gt_each(struct gt_thread, told, reported->threads) {
		struct gt_thread *thread = gt_process_thread(seen, told->tid);
		if (thread) {
			thread->calls = told->calls;
			thread->step = thread->step || !thread->entry ? thread->step : told->step;
			thread->call_ns = thread->entry ? told->call_ns : GT_ABSENT;
		}
	}
	seen->progress = reported->progress;
	TAKE(seen, reported, no_socket);
	TAKE(seen, reported, failures);
	TAKE(seen, reported, failed_steps);
	TAKE(seen, reported, history);
	TAKE(seen, reported, graphs);
	demangle_kernels(seen->graphs);
	demangle_kernels(seen->failed_steps);
	if (reported->kernels->len)
		TAKE(seen, reported, kernels);
	seen->clock_ns = reported->clock_ns;
	gt_each(struct gt_gap, gap, reported->gaps)
		gt_gap_add(seen->gaps, gap->what, gap->why, gap->remedy);
}

/* In a container, the runtime knows its threads by other numbers. */
void gt_merge_report(struct gt_process *seen, struct gt_process *reported)
{
	g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_thread, thread, seen->threads) {
		int local_tid = (int)thread->tid;
		int64_t switches;
		if (reported->pid != seen->pid)
			gt_proc_thread_status((int)seen->pid, local_tid, &local_tid, &switches);
		g_hash_table_insert(tids, GINT_TO_POINTER(local_tid), GINT_TO_POINTER(thread->tid));
	}
	gt_merge_report_by(seen, reported, tids);
}
