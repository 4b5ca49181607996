/*
 * The slots: all that an instrumented runtime publishes, in one mapping. It holds offsets and no
 * pointers, and is laid out alike for 32 and 64 bits, so it can be read from another process or a
 * core file. What never changes is kept as JSON text, ready to be sent.
 *
 * Every field is written and read atomically. Times are CLOCK_MONOTONIC.
 */
#ifndef GT_SLOTS_LAYOUT_H
#define GT_SLOTS_LAYOUT_H
#include <stdint.h>

#define GT_SLOTS_MAGIC "graphtop slots\n"
#define GT_SLOTS_NAME "graphtop-slots"
#define GT_SLOTS_MAPPING "/memfd:" GT_SLOTS_NAME
#define GT_SERVER_THREAD_NAME "graphtop-server"

/** Names a datagram socket that is to be sent the descriptor of each process's slots. */
#define GT_WATCHDOG_VARIABLE "GRAPHTOP_WATCHDOG"

enum {
	GT_SLOTS_LAYOUT = 1,
	GT_SLOTS_LARGEST = 1 << 30,
	GT_SLOTS_SIZE_CLASSES = 32,
	GT_SLOTS_HISTORY = 256,
	GT_SLOTS_FAILURES = 64,
	GT_SLOTS_CALLS = 8,    /**< Nested calls per thread. */
	GT_SLOTS_NESTING = 32, /**< Nested calls and nodes per thread. */
	GT_SLOTS_NAME_SIZE = 64,
};

/*
 * ARM may reorder plain loads and stores, even across a system call. ThreadSanitizer has no model
 * of a fence and needs none here, since every access is atomic.
 */
#ifdef __SANITIZE_THREAD__
#define GT_SLOTS_FENCE(order) __atomic_signal_fence(order)
#else
#define GT_SLOTS_FENCE(order) __atomic_thread_fence(order)
#endif

typedef uint64_t gt_slot_u64 __attribute__((aligned(8)));

/** A step that has ended. */
struct gt_slot_history {
	uint32_t serial; /**< Counts ended steps from 1. It is 0 while the entry is written. */
	uint32_t graph;
	uint32_t failed;
	uint32_t unused;
	gt_slot_u64 id, ended_ns, lasted_ns;
};

/** The start of the mapping. Blocks follow, one after another, up to `top`. */
struct gt_slots {
	char magic[16];
	uint32_t layout, size, top, pid;
	uint32_t dropped; /**< How many allocations did not fit. */
	uint32_t graphs, history_count, failure_count;
	uint32_t runtime_note, task_note;
	uint32_t has_gaps, unused;
	gt_slot_u64 heartbeat_ns; /**< The time to within a second, for a reader with no clock. */
	gt_slot_u64 progress;	  /**< Calls and served steps that have succeeded. */
	/** One bit per failure, set when its thread has since had a call succeed. */
	gt_slot_u64 recovered_failures;
	gt_slot_u64 free_lists[GT_SLOTS_SIZE_CLASSES]; /**< An offset, and a tag against ABA. */
	uint32_t failure_signatures[GT_SLOTS_FAILURES], failures[GT_SLOTS_FAILURES];
	struct gt_slot_history history[GT_SLOTS_HISTORY];
};

enum gt_slot_kind {
	GT_SLOT_FREE, /**< Free, or allocated and not yet published. */
	GT_SLOT_IDENTITY,
	GT_SLOT_MEMBER,
	GT_SLOT_GAP,
	GT_SLOT_THREAD,
	GT_SLOT_GRAPH,
	GT_SLOT_STEP,
	GT_SLOT_FAILED_STEP,
	GT_SLOT_FAILURE,
	GT_SLOT_RESOURCE,
	GT_SLOT_KERNEL,
};

struct gt_slot {
	uint32_t size; /**< A power of two. Never changes. */
	uint32_t used;
	uint32_t sequence; /**< Grows whenever the block is published or withdrawn. */
	uint32_t kind;
	uint32_t next_free;
	uint32_t unused;
};

/** JSON members, each with a comma before it. `start` counts from the start of the block. */
struct gt_slot_text {
	uint32_t start, length;
};

/** An identity, member, gap or kernel. */
struct gt_slot_note {
	struct gt_slot slot;
	struct gt_slot_text text;
	uint32_t hash, unused;
};

struct gt_slot_resource {
	struct gt_slot slot;
	struct gt_slot_text text;
	uint32_t holds, changes;
};

struct gt_slot_call {
	uint32_t depth; /**< 0 if it has ended. */
	uint32_t graph; /**< The number of the last graph that it started. */
	gt_slot_u64 began_ns, awaited;
	gt_slot_u64 origin; /**< An id that all steps of this call share. */
	char entry[GT_SLOTS_NAME_SIZE];
};

struct gt_slot_thread {
	struct gt_slot slot;
	uint32_t tid, role, wait, pool_id;
	uint32_t finished_calls, open_calls;
	uint32_t depth, unused;
	gt_slot_u64 wait_began_ns;
	gt_slot_u64 failures; /**< One bit for each failure since the thread's last good call. */
	uint32_t
		open[GT_SLOTS_NESTING]; /**< The offsets of its calls and nodes, outermost first. */
	char pool[GT_SLOTS_NAME_SIZE];
	struct gt_slot_call calls[GT_SLOTS_CALLS];
};

/** What became of a node in one step. */
enum {
	GT_OUTCOME_BRANCH = 0xff, /**< The output that has a value, plus one. */
	GT_OUTCOME_RAN = 1 << 8,
	GT_OUTCOME_FAILED = 1 << 9,
	GT_OUTCOME_BITS = 10,
	GT_OUTCOME_MASK = (1 << GT_OUTCOME_BITS) - 1,
};

enum {
	GT_SLOT_NODE_IS_OUTPUT = 1 << 0,
	GT_SLOT_NODE_BRANCHES = 1 << 1,
	GT_SLOT_NODE_IS_SEND = 1 << 2,
	GT_SLOT_NODE_IS_SILENT = 1 << 3,
};

struct gt_slot_node {
	struct gt_slot_text text;
	struct gt_slot_text details; /**< Sent only while it runs, or if it failed. */
	struct gt_slot_text use;     /**< A resource record, if it gives or takes. */
	uint32_t flags;
	uint32_t input, input_port; /**< For a send: the node and port that it sends. */
	uint32_t last_good;	    /**< Its outcome in the last step that succeeded. */
	gt_slot_u64 usual_ns;
};

struct gt_slot_graph {
	struct gt_slot slot;
	struct gt_slot_text text;
	uint32_t number, references;
	uint32_t node_count, has_loops;
	uint32_t first_exit, unused; /**< No node before it is an output or a send. */
	gt_slot_u64 runs, good_runs;
	gt_slot_u64 usual_ns, longest_ns, last_good_id;
	gt_slot_u64 timed_ns; /**< When a step last had its nodes timed. */
	struct gt_slot_node nodes[];
};

enum {
	// The bits of `marks` above the outcome.
	GT_MARK_PENDING = 1 << GT_OUTCOME_BITS,
	GT_MARK_DEPTH_SHIFT = 12,
	GT_MARK_DEPTH_MASK = 0xff,
	GT_MARK_LAST_GOOD_SHIFT = 20, /**< Only in a failed step: the last good outcome. */
};

/** A node within one step. It runs while `begun` and `ended` differ. */
struct gt_slot_run {
	uint32_t begun, ended;
	uint32_t marks;
	/** The thread that runs it or, while pending, the elements it needs. */
	uint32_t tid_or_needs;
	gt_slot_u64 began_ns;
};

struct gt_slot_step {
	struct gt_slot slot;
	uint32_t graph, graph_number;
	uint32_t node_count, has_loops;
	uint16_t is_timed, is_fast;
	uint32_t is_nested;
	uint32_t caller, caller_depth;
	uint32_t parent, parent_sequence;
	uint32_t parent_node, unused;
	gt_slot_u64 id, origin, began_ns;
	gt_slot_u64 ordinal; /**< Which run of its graph this is, from 1. */
	/** For a failed step: the graph's values when it failed. */
	gt_slot_u64 good_runs, last_good_id;
	struct gt_slot_run runs[];
};

/** An error and its repetitions. */
struct gt_slot_failure {
	struct gt_slot slot;
	struct gt_slot_text text;
	uint32_t signature, place, unused;
	uint32_t step; /**< The first step that failed in this way, or 0. */
	gt_slot_u64 count;
	gt_slot_u64 first_ns, last_ns, first_origin, last_origin;
	gt_slot_u64 good_runs; /**< The graph's good runs at the latest occurrence. */
};

#endif
