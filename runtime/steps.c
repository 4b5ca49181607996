/* The hot path: steps and the transitions of their nodes. */
#include "runtime/failures.h"
#include "runtime/graphs.h"
#include "runtime/threads.h"

enum {
	/*
	 * Timing a node reads the precise clock twice. To keep that cost under 1%, a step is timed
	 * only after this long per node has passed since the last timed one.
	 */
	UNTIMED_NS_PER_NODE = 10000,
	/*
	 * For nodes faster than this even the coarse clock costs too much, so they take their start
	 * time from the server's heartbeat.
	 */
	FAST_NS_PER_NODE = 2000,
	AVERAGED_OVER = 8,
};

static struct gt_slot_graph *graph_of(const struct gt_slot_step *step)
{
	return gt_slot_at(GET(step->graph));
}

static void update_average(gt_slot_u64 *usual_ns, uint64_t lasted_ns, bool is_first)
{
	uint64_t before = GET(*usual_ns);
	SET(*usual_ns, before && !is_first
			       ? before - before / AVERAGED_OVER + lasted_ns / AVERAGED_OVER
			       : lasted_ns + !lasted_ns);
}

/* A graph's first run is unusually slow, so its second run restarts the averages. */
static bool is_warming_up(const struct gt_slot_step *step)
{
	return GET(step->ordinal) <= 2;
}

static void find_waiter(struct gt_slot_step *step, const struct gt_rt_step_opts *opts)
{
	const struct gt_slot_step *parent = (const void *)opts->parent;
	struct gt_slot_thread *thread = gt_slot_thread_self;
	struct gt_slot_call *call = gt_slot_thread_innermost_call(thread);
	// An eager op has no step id, so its start time serves to match its errors with their call.
	uint64_t origin = opts->id ? opts->id : GET(step->began_ns);
	if (gt_slot_is(parent, GT_SLOT_STEP)) {
		SET(step->parent, gt_slot_offset_of(parent));
		SET(step->parent_sequence, GET(parent->slot.sequence));
		SET(step->parent_node, opts->parent_node);
		origin = GET(parent->origin);
	} else if (call) {
		SET(step->caller, GET(thread->tid));
		SET(step->caller_depth, GET(thread->depth));
		SET(call->graph, GET(step->graph_number));
		if (!GET(call->awaited))
			SET(call->origin, origin);
	}
	SET(step->origin, origin);
}

struct gt_rt_step *gt_rt_step_begin(const struct gt_rt_step_opts *opts)
{
	struct gt_rt_step_opts options;
	if (!opts)
		return NULL;
	gt_copy_versioned(&options, sizeof options, opts, opts->size);
	struct gt_slot_graph *graph = (void *)options.graph;
	if (!gt_slot_is(graph, GT_SLOT_GRAPH))
		return NULL;
	uint32_t node_count = GET(graph->node_count);
	size_t size = sizeof(struct gt_slot_step) + node_count * sizeof(struct gt_slot_run);
	struct gt_slot_step *step = gt_slot_allocate(size);
	if (!step)
		return NULL;
	gt_slot_zero(&step->slot + 1, size - sizeof step->slot);
	uint64_t now_ns = gt_clock_ns(CLOCK_MONOTONIC);
	ADD(graph->references, 1);
	SET(step->graph, gt_slot_offset_of(graph));
	SET(step->graph_number, GET(graph->number));
	SET(step->node_count, node_count);
	SET(step->has_loops, GET(graph->has_loops));
	SET(step->id, options.id);
	SET(step->began_ns, now_ns);
	SET(step->ordinal, ADD(graph->runs, 1));
	SET(step->is_nested, options.parent || options.flags & GT_RT_NESTED);
	if (is_warming_up(step) ||
	    now_ns - GET(graph->timed_ns) >= (uint64_t)node_count * UNTIMED_NS_PER_NODE) {
		SET(graph->timed_ns, now_ns);
		SET(step->is_timed, true);
	}
	SET(step->is_fast, GET(graph->usual_ns) - 1 < (uint64_t)node_count * FAST_NS_PER_NODE);
	find_waiter(step, &options);
	gt_slot_publish(&step->slot, GT_SLOT_STEP);
	return (void *)step;
}

static uint32_t outcome_of(const struct gt_slot_run *run)
{
	return (GET(run->marks) & GT_OUTCOME_MASK) | (GET(run->ended) ? GT_OUTCOME_RAN : 0);
}

/* A send runs whether or not it has a value to pass on. */
static bool sent_nothing(const struct gt_slot_step *step, const struct gt_slot_graph *graph,
			 const struct gt_slot_node *send)
{
	uint32_t outcome = outcome_of(&step->runs[GET(send->input)]);
	uint32_t flags = GET(graph->nodes[GET(send->input)].flags);
	if (flags & GT_SLOT_NODE_BRANCHES)
		return (outcome & GT_OUTCOME_BRANCH) != GET(send->input_port) + 1;
	return !(outcome & GT_OUTCOME_RAN) && !(flags & GT_SLOT_NODE_IS_SILENT);
}

enum results {
	ALL_PRODUCED,
	/**
	 * A send had no value. That is normal on an untaken branch, but may cost another partition
	 * an output.
	 */
	SENT_NOTHING,
	OUTPUT_MISSING,
};

static enum results results_of(const struct gt_slot_step *step, const struct gt_slot_graph *graph)
{
	enum results results = ALL_PRODUCED;
	for (uint32_t i = GET(graph->first_exit), count = GET(step->node_count); i < count; i++) {
		uint32_t flags = GET(graph->nodes[i].flags);
		bool is_empty =
			flags & GT_SLOT_NODE_IS_SEND && sent_nothing(step, graph, &graph->nodes[i]);
		if (flags & GT_SLOT_NODE_IS_OUTPUT && (is_empty || !GET(step->runs[i].ended)))
			return OUTPUT_MISSING;
		results = is_empty ? SENT_NOTHING : results;
	}
	return results;
}

static void remember_outcomes(const struct gt_slot_step *step, struct gt_slot_graph *graph)
{
	for (uint32_t i = 0, count = GET(step->node_count); i < count; i++) {
		// Skipping unchanged values keeps these cache lines shared between cores.
		uint32_t outcome = outcome_of(&step->runs[i]);
		if (GET(graph->nodes[i].last_good) != outcome)
			SET(graph->nodes[i].last_good, outcome);
	}
	SET(graph->last_good_id, GET(step->id));
}

static void count_success(const struct gt_slot_step *step, struct gt_slot_graph *graph,
			  uint64_t lasted_ns)
{
	update_average(&graph->usual_ns, lasted_ns, is_warming_up(step));
	if (lasted_ns > GET(graph->longest_ns))
		SET(graph->longest_ns, lasted_ns);
	ADD(graph->good_runs, 1);
	if (!GET(step->is_nested) && !GET(step->caller))
		ADD(GET(gt_slots_self)->progress, 1);
}

static void add_history(const struct gt_slot_step *step, uint64_t now_ns, bool failed)
{
	struct gt_slots *slots = GET(gt_slots_self);
	uint32_t serial = ADD(slots->history_count, 1);
	struct gt_slot_history *entry = &slots->history[serial % GT_SLOTS_HISTORY];
	SET(entry->serial, 0);
	GT_SLOTS_FENCE(__ATOMIC_RELEASE);
	SET(entry->graph, GET(step->graph_number));
	SET(entry->failed, failed);
	SET(entry->id, GET(step->id));
	SET(entry->ended_ns, now_ns);
	SET(entry->lasted_ns, now_ns - GET(step->began_ns));
	__atomic_store_n(&entry->serial, serial, __ATOMIC_RELEASE);
}

void gt_rt_step_end(struct gt_rt_step *step, const struct gt_rt_error *error)
{
	struct gt_slot_step *own = (void *)step;
	if (!gt_slot_is(own, GT_SLOT_STEP))
		return;
	struct gt_slot_graph *graph = graph_of(own);
	uint64_t now_ns = gt_clock_ns(CLOCK_MONOTONIC);
	enum results results = error ? OUTPUT_MISSING : results_of(own, graph);
	if (!GET(own->is_nested))
		add_history(own, now_ns, results == OUTPUT_MISSING);
	if (results != OUTPUT_MISSING)
		count_success(own, graph, now_ns - GET(own->began_ns));
	if (results == ALL_PRODUCED) {
		remember_outcomes(own, graph);
		gt_slot_step_release(own);
	} else {
		gt_slot_failure_add_step(own, error);
	}
}

static struct gt_slot_run *run_of(struct gt_rt_step *handle, uint32_t node)
{
	struct gt_slot_step *step = (void *)handle;
	return step && node < GET(step->node_count) ? &step->runs[node] : NULL;
}

/*
 * Two threads can be in one node only in a loop, so only graphs with loops pay for an atomic add.
 */
static inline void increment(const struct gt_slot_step *step, uint32_t *counter)
{
	if (GET(step->has_loops))
		__atomic_add_fetch(counter, 1, __ATOMIC_RELEASE);
	else
		__atomic_store_n(counter, GET(*counter) + 1, __ATOMIC_RELEASE);
}

static inline uint64_t node_start_time(const struct gt_slot_step *step,
				       const struct gt_slot_run *run)
{
	if (GET(step->is_timed) && !GET(run->begun))
		return gt_clock_ns(CLOCK_MONOTONIC);
	if (!GET(step->is_fast))
		return gt_clock_ns(CLOCK_MONOTONIC_COARSE);
	uint64_t heartbeat_ns = GET(GET(gt_slots_self)->heartbeat_ns);
	return heartbeat_ns > GET(step->began_ns) ? heartbeat_ns : GET(step->began_ns);
}

void gt_rt_node_begin(struct gt_rt_step *step, uint32_t node)
{
	const struct gt_slot_step *own = (const void *)step;
	struct gt_slot_run *run = run_of(step, node);
	if (!run)
		return;
	struct gt_slot_thread *thread = gt_slot_thread_get();
	SET(run->began_ns, node_start_time(own, run));
	SET(run->tid_or_needs, thread ? GET(thread->tid) : 0);
	SET(run->marks,
	    (GET(run->marks) & GT_OUTCOME_FAILED) |
		    (thread ? gt_slot_thread_enter(thread, run) << GT_MARK_DEPTH_SHIFT : 0));
	increment(own, &run->begun);
}

void gt_rt_node_wait(struct gt_rt_step *step, uint32_t node, uint32_t needs)
{
	struct gt_slot_run *run = run_of(step, node);
	if (!run)
		return;
	gt_slot_thread_leave(run);
	SET(run->marks, GET(run->marks) | GT_MARK_PENDING);
	SET(run->tid_or_needs, needs);
}

void gt_rt_node_output(struct gt_rt_step *step, uint32_t node, uint32_t port)
{
	struct gt_slot_run *run = run_of(step, node);
	if (run)
		SET(run->marks, (GET(run->marks) & ~(uint32_t)GT_OUTCOME_BRANCH) |
					(port < GT_OUTCOME_BRANCH ? port + 1 : GT_OUTCOME_BRANCH));
}

void gt_rt_node_end(struct gt_rt_step *step, uint32_t node)
{
	const struct gt_slot_step *own = (const void *)step;
	struct gt_slot_run *run = run_of(step, node);
	if (!run)
		return;
	gt_slot_thread_leave(run);
	if (GET(own->is_timed) && GET(run->begun) == 1)
		update_average(&graph_of(own)->nodes[node].usual_ns,
			       gt_clock_ns(CLOCK_MONOTONIC) - GET(run->began_ns),
			       is_warming_up(own));
	increment(own, &run->ended);
}

void gt_rt_node_fail(struct gt_rt_step *step, uint32_t node)
{
	struct gt_slot_run *run = run_of(step, node);
	if (!run)
		return;
	gt_slot_thread_leave(run);
	__atomic_or_fetch(&run->marks, GT_OUTCOME_FAILED, __ATOMIC_RELAXED);
	increment((const void *)step, &run->ended);
}
