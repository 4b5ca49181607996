/*
 * Instrument a graph runtime, so that graphtop can tell why it hangs or fails.
 *
 * Describe each graph once, then report what its steps and nodes do. The first call starts a
 * thread that serves this state on a Unix socket; there is nothing to set up or shut down.
 *
 * - Every function is thread-safe, leaves errno alone, and never prints or aborts.
 * - Those marked "hot" take no lock, allocate nothing and never wait, once the library has started.
 * - A function that returns a handle returns NULL if the library is off or full, and the loss is
 *   reported to graphtop. Every function accepts NULL handles, so callers need not check.
 * - Strings are copied, cut to 1,023 bytes, and may be NULL.
 * - In a child of fork() the library starts afresh, and inherited handles do nothing.
 * - An options struct starts with its own size. New fields go last, and zero is their default.
 */
#ifndef GRAPHTOP_RUNTIME_H
#define GRAPHTOP_RUNTIME_H
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif

struct gt_rt_graph;
struct gt_rt_step;
struct gt_rt_call;
struct gt_rt_resource;

/* ---- The process and its threads ---- */

/**
 * Name the runtime, and this process's task in a cluster, such as "/job:worker/replica:0/task:0".
 * NULL keeps what was said before. Tasks of the job "ps" are not expected to run training steps.
 */
void gt_rt_identify(const char *runtime, const char *task);

/** List a task of the cluster, this one included. @p address is "HOST:PORT" or "unix:PATH". */
void gt_rt_add_member(const char *task, const char *address);

/** Say that the runtime cannot report @p what, so that missing data is not taken for health. */
void gt_rt_add_gap(const char *what, const char *why, const char *remedy);

enum gt_rt_role {
	GT_RT_ROLE_APPLICATION, /**< The default. */
	GT_RT_ROLE_FEEDER,	/**< Runs steps in the background that block by design. */
	GT_RT_ROLE_POOL,	/**< Runs nodes. */
	GT_RT_ROLE_HELPER,	/**< Any other thread of the runtime, such as a network reader. */
};

/** Say what the calling thread is for. @p pool names its thread pool, if it is in one. */
void gt_rt_thread_role(enum gt_rt_role role, const char *pool);

enum gt_rt_wait {
	GT_RT_WAIT_NONE,
	GT_RT_WAIT_WORK,   /**< A pool thread with nothing to do. */
	GT_RT_WAIT_SERVER, /**< Parked until the runtime's server shuts down. */
};

/** Hot. Say what the calling thread is about to wait for; NONE once it has stopped waiting. */
void gt_rt_thread_wait(enum gt_rt_wait wait);

/* ---- Errors ---- */

enum gt_rt_error_kind {
	GT_RT_ERROR_OTHER,
	GT_RT_ERROR_EXPECTED,	   /**< The end of the input, or a cancellation: no fault. */
	GT_RT_ERROR_VALUE_MISSING, /**< A step ended without one of its outputs. */
	GT_RT_ERROR_NO_KERNEL,	   /**< A node's kernel could not be created. */
};

struct gt_rt_error {
	uint64_t size;
	enum gt_rt_error_kind kind;
	const char *message;
	const char *node; /**< The name of the node that is at fault, if known. */
};

/**
 * Record an error that ends no step or call by itself, such as a kernel that cannot be created.
 * It is given as the cause of any call that then fails with this message in its own.
 */
void gt_rt_report_error(const struct gt_rt_error *error);

/* ---- Graphs ---- */

/** How a node waits or passes values on. The analysis relies on these, and not on op names. */
enum gt_rt_action {
	GT_RT_COMPUTE,
	GT_RT_TAKE, /**< Takes from a resource, and waits while it has too little. */
	GT_RT_GIVE, /**< Adds to a resource, and waits while it is full. */
	GT_RT_LOCK, /**< Takes a mutex, which the step holds until its UNLOCK node has run. */
	GT_RT_UNLOCK,
	GT_RT_SEND,
	GT_RT_RECEIVE, /**< Waits for the SEND with the same channel and step id. */
	GT_RT_CALL,    /**< Runs another graph. */
	GT_RT_ITERATE, /**< Waits for an input pipeline. */
	GT_RT_COLLECTIVE,
	GT_RT_LOOP_TEST, /**< Its first input decides whether the loop goes on. */
	GT_RT_SWITCH,	 /**< Passes input 0 to the one output that input 1 chooses. */
	GT_RT_MERGE,	 /**< Runs as soon as any input has a value. */
	GT_RT_OUTPUT,	 /**< Hands a result to the caller. If it never runs, a value was lost. */
};

enum gt_rt_resource_kind {
	GT_RT_QUEUE,
	GT_RT_ACCUMULATOR, /**< Wants one contribution from each task that trains. */
	GT_RT_BARRIER,
	GT_RT_STAGING_AREA,
	GT_RT_MUTEX,
};

/** The port of an input that only orders two nodes. */
#define GT_RT_CONTROL (-1)

struct gt_rt_input {
	uint32_t node; /**< An index into the graph's nodes. */
	int32_t port;  /**< Which output of that node, or GT_RT_CONTROL. */
};

struct gt_rt_attribute {
	const char *name;
	const char *value;
};

enum gt_rt_node_flags {
	/** The runtime may run it without reporting that, as with a constant. */
	GT_RT_SILENT = 1 << 0,
	/** For a SEND: its input is a result for the caller. */
	GT_RT_FETCHED = 1 << 1,
};

struct gt_rt_node {
	const char *name;
	const char *op;
	const char *kernel; /**< The implementation that was chosen for it. */
	enum gt_rt_action action;
	uint32_t flags;
	const struct gt_rt_input *inputs; /**< Data inputs in order, then control inputs. */
	uint32_t input_count;
	uint32_t attribute_count;
	const struct gt_rt_attribute *attributes;
	const char *resource; /**< For TAKE, GIVE, LOCK and UNLOCK. */
	enum gt_rt_resource_kind resource_kind;
	const char *channel; /**< For SEND and RECEIVE: what pairs them within a step. */
	const char *peer;    /**< For SEND and RECEIVE: the task at the other end. */
	const char *loop;    /**< Set on every node that may run more than once in a step. */
	uint32_t group, group_size, instance; /**< For COLLECTIVE, if group_size is not 0. */
};

struct gt_rt_graph_opts {
	uint64_t size;
	uint64_t node_size; /**< sizeof(struct gt_rt_node) */
	const struct gt_rt_node *nodes;
	uint32_t node_count;
	const char *label;
	const char *device;
	const char *pool; /**< The thread pool that runs its nodes. */
};

/** Describe a graph. Everything is copied. */
struct gt_rt_graph *gt_rt_graph_new(const struct gt_rt_graph_opts *opts);

/** Give up the handle. Steps that still run the graph may go on. */
void gt_rt_graph_free(struct gt_rt_graph *graph);

struct gt_rt_kernel {
	uint64_t size;
	const char *op;
	const char *name;   /**< As in the `kernel` of the nodes that get it. */
	const char *device; /**< A type such as "CPU", or NULL for any. */
	/** What it requires of a node's attributes. A value may be several, with | between them. */
	const struct gt_rt_attribute *constraints;
	uint32_t constraint_count;
};

/** List a kernel that is registered, whether or not a node gets it. Repeating one is harmless. */
void gt_rt_add_kernel(const struct gt_rt_kernel *kernel);

/* ---- Resources ---- */

/**
 * Publish the level of the resource that nodes call @p name. This is optional: a node's wait is
 * understood without it. @p capacity is 0 if there is no bound.
 */
struct gt_rt_resource *gt_rt_resource_new(const char *name, enum gt_rt_resource_kind kind,
					  uint32_t capacity);
void gt_rt_resource_free(struct gt_rt_resource *resource);

/** Hot. Report how many elements the resource holds now. */
void gt_rt_resource_level(struct gt_rt_resource *resource, uint32_t holds);

/* ---- Calls: a thread asks the runtime for work and waits for it ---- */

/** Hot. @p entry names the runtime's function, such as "Session::Run". Calls may nest. */
struct gt_rt_call *gt_rt_call_begin(const char *entry);

/** Hot. The call waits for every step with @p id, in this process and in its cluster. */
void gt_rt_call_await(struct gt_rt_call *call, uint64_t id);

/** Hot. End the call on the thread that began it. @p error is NULL if the call succeeded. */
void gt_rt_call_end(struct gt_rt_call *call, const struct gt_rt_error *error);

/* ---- Steps: one execution of one graph ---- */

enum gt_rt_step_flags {
	/**
	 * The step is part of a larger one, like a function call, so its end is no progress for the
	 * job.
	 */
	GT_RT_NESTED = 1 << 0,
};

struct gt_rt_step_opts {
	uint64_t size;
	struct gt_rt_graph *graph;
	uint64_t id; /**< Equal on every task that takes part in the step. */
	uint32_t flags;
	uint32_t parent_node;	   /**< The node of `parent` that waits for this step. */
	struct gt_rt_step *parent; /**< Implies GT_RT_NESTED. */
};

/** Hot. A step that a thread begins inside a call belongs to that call. */
struct gt_rt_step *gt_rt_step_begin(const struct gt_rt_step_opts *opts);

/**
 * Hot. End the step, from any thread, after the last report on its nodes. If the step failed, or an
 * OUTPUT node never ran, its state is kept for comparison with the graph's last good step.
 */
void gt_rt_step_end(struct gt_rt_step *step, const struct gt_rt_error *error);

/** Hot. The calling thread starts on the node with index @p node. */
void gt_rt_node_begin(struct gt_rt_step *step, uint32_t node);

/**
 * Hot. The thread that began the node leaves it pending, to be ended from anywhere. Call this
 * before another thread can end it. @p needs counts the elements that it waits for, or is 0.
 */
void gt_rt_node_wait(struct gt_rt_step *step, uint32_t node, uint32_t needs);

/**
 * Hot. Before a SWITCH or RECEIVE node ends, name the one output @p port that has a value. Without
 * this call, no output has one. Nodes that are skipped for lack of a value need no report.
 */
void gt_rt_node_output(struct gt_rt_step *step, uint32_t node, uint32_t port);

/** Hot. The node has finished. Call this before its consumers begin. */
void gt_rt_node_end(struct gt_rt_step *step, uint32_t node);

/** Hot. Call this instead of gt_rt_node_end(), and pass the message to gt_rt_step_end(). */
void gt_rt_node_fail(struct gt_rt_step *step, uint32_t node);

#ifdef __cplusplus
}
#endif
#endif
