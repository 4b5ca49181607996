/* The records of steps, their nodes and what those use. snapshot.h states the conventions. */
#ifndef GT_MODEL_STEP_H
#define GT_MODEL_STEP_H
#include "common/base/base.h"
#include "common/freestanding/dataflow.h"
#include "inspector/model/facts.h"

struct gt_attribute {
	char *name;
	char *value;
};

enum gt_node_state {
	GT_NODE_UNKNOWN,
	GT_NODE_DONE, /**< Has run. An attach cannot tell this from DEAD. */
	GT_NODE_RUNNING,
	GT_NODE_WAITING, /**< Has not begun. */
	GT_NODE_DEAD,	 /**< On an untaken branch. */
	GT_NODE_FAILED,
};

struct gt_node {
	char *name;
	char *op;
	GArray *inputs; /**< Node indices (int64_t): data inputs in order, then control inputs. */
	enum gt_node_state state;
	enum gt_action action;
	char *resource;
	char *channel; /**< What pairs a send with its receive within a step. */
	char *peer;    /**< The task at the other end of the channel. */
	char *loop;

	// Known for running nodes only, unless details were asked for.
	char *kernel;
	char *key; /**< The rendezvous key. */
	GPtrArray *attributes;
	int64_t tid;
	int64_t depth;
	int64_t needs; /**< Elements still wanted from, or waiting to enter, the resource. */
	int64_t group, group_size, instance;
	char *shape;  /**< The type and shape of the tensor that it exchanges, such as "f32[16, 8]".
		       */
	char *module; /**< The part of the model whose parameters it exchanges. */

	// Known from an instrumented runtime only.
	GArray *ports; /**< Which output each input comes from; -1 for a control input. */
	bool silent;   /**< The runtime does not report running it. */
	bool fetched;  /**< A send whose input is a result for the caller. */
	int64_t age_ns, usual_ns;
	int64_t runs;	/**< Within this step, if more than one. */
	int64_t branch; /**< The output of a switch or receive that got a value. */
	bool valueless; /**< No output got a value. */
	/** In a failed step, the three "before" fields describe the last good run. */
	bool ran_before;
	int64_t branch_before;
	bool valueless_before;

	// Facts, which are not stored.
	struct gt_task_id peer_id;
	bool only_forwards;	  /**< Its output is its input. */
	bool runs_without_values; /**< It runs after its inputs even if they are dead. */
	bool uses_accumulator;
	bool makes_group;	/**< The collective is the first meeting of its group. */
	bool has_uniform_shape; /**< Every member must give the collective the same shape. */
};

/** One graph being executed: a partition of a step, a function body, or a lone eager op. */
struct gt_step {
	uint64_t id; /**< Equal in all partitions of a step. 0 if the runtime gave it none. */
	uint64_t address;
	char *device;
	unsigned device_offset; /**< Where the name within the task starts. Not stored. */
	int64_t outstanding;	/**< Nodes that are running or ready to. */
	int64_t caller;		/**< The thread that waits for it. */
	int64_t caller_depth;
	int64_t parent_step, parent_node; /**< The indices of the step and node that called it. */
	uint64_t stage;			  /**< The pipeline stage that started it. */
	char *pool;			  /**< Where its nodes are sent to run. */
	uint64_t pool_id;
	bool uncertain; /**< Some running nodes may in fact have finished. */
	bool moved;	/**< It began, or changed nodes, during the watch. */
	GPtrArray *nodes;

	// Known from an instrumented runtime only.
	int64_t graph; /**< A number that all runs of one graph share. */
	char *label;
	int64_t ordinal; /**< Which run of the graph it is, from 1. */
	int64_t good_runs;
	uint64_t last_good_id;
	int64_t age_ns, usual_ns, longest_ns;
	int64_t progress; /**< How often a node has finished. */
};

/** The value of a constraint that could not be read. */
#define GT_ANY_VALUE "?"

/** A registered kernel, whether or not any node runs it. */
struct gt_kernel {
	char *op;
	char *name;
	char *device; /**< A type, such as CPU. */
	char *label;
	/** The values that it accepts for each attribute, separated by |. */
	GPtrArray *attributes;
	int64_t priority; /**< Known from a dumped registry only, which has no names. */
};

enum gt_failure_kind {
	GT_FAILURE_OTHER,
	GT_FAILURE_VALUE_MISSING,
	GT_FAILURE_NO_KERNEL,
};

/** An error and its repetitions. A call's error has an `entry`, and a step's has a `step`. */
struct gt_failure {
	enum gt_failure_kind kind;
	char *message;
	char *node;
	char *entry;
	struct gt_frame_facts entry_facts;
	uint64_t step; /**< The address of the first of `failed_steps` that had this error. */
	int64_t count;
	int64_t first_ns, last_ns; /**< How long ago it first and last occurred. */
	uint64_t first_origin,
		last_origin; /**< Equal in a call and in all steps that ran for it. */
	bool calls_since;    /**< The same thread has had a call succeed since. */
	bool recovered;	     /**< The step's graph has had a good run since. */
};

/** One of the most recent steps to have ended. */
struct gt_history {
	uint64_t id;
	int64_t graph;
	int64_t lasted_ns, age_ns;
	bool failed;
};

struct gt_resource {
	enum gt_resource_kind kind;
	char *name;
	int64_t holds, capacity;
	char *giver, *taker; /**< Nodes that use it in some graph, running or not. */
	int64_t changes;     /**< How often its level has changed so far. */
	bool moved;
};

/** Whether the node has run, failed or been skipped in its step. */
static inline bool gt_node_is_over(const struct gt_node *node)
{
	return node->state == GT_NODE_DONE || node->state == GT_NODE_DEAD ||
	       node->state == GT_NODE_FAILED;
}

#endif
