/* What a kernel is given and what it must do. A plugin includes only this header. */
#ifndef EX_KERNEL_H
#define EX_KERNEL_H
#include "runtime/executor/base.h"
#include "runtime/executor/tensor.h"

enum {
	EX_PLUGIN_ABI = 1, /**< Raised whenever a struct that this header shows changes. */
	EX_MAX_INPUTS = 4,
	EX_MAX_OUTPUTS = 2,
};

enum ex_resource_kind {
	EX_NO_RESOURCE,
	EX_QUEUE,
	EX_ACCUMULATOR,
	EX_MUTEX,
	EX_VARIABLE,
};

/** A node as the author of a graph writes it. */
struct ex_node_def {
	const char *name;
	const char *op;
	enum ex_type type;
	/** Earlier nodes: "name" or "name:PORT" for data, then "^name" for order alone. */
	const char *inputs[EX_MAX_INPUTS];
	const char *resource;
	const char *channel;	/**< Send, Recv. */
	uint32_t index;		/**< Arg, Retval. */
	uint32_t count;		/**< Enqueue: copies. AccumulatorTake: gradients. 0 means 1. */
	struct ex_tensor value; /**< Const. */
};

enum ex_outcome {
	EX_FAILED,
	EX_DONE,
	EX_PENDING,
};

/** One node in one step. */
struct ex_op {
	const struct ex_node_def *def;
	const struct ex_kernel *kernel;
	uint64_t step_id;
	const struct ex_tensor *inputs[EX_MAX_INPUTS];
	struct ex_tensor outputs[EX_MAX_OUTPUTS]; /**< Dead unless the kernel sets them. */
	bool dead; /**< An input is dead. Of all kernels only Send is then run. */
	struct ex_error error;

	const struct ex_tensor *argument; /**< What the caller fed under def->index, or NULL. */
	struct ex_resource *resource;
	struct ex_rendezvous *rendezvous;
	struct ex_op *next; /**< For the kernel's own list of pending ops. */

	/**
	 * An asynchronous kernel calls this before it lets another thread see the op, under the
	 * lock that its `cancel` takes. It then returns EX_PENDING, or EX_FAILED if this returned
	 * false because the step has failed. @p needs counts the elements waited for, or is 0.
	 */
	bool (*wait)(struct ex_op *op, uint32_t needs);
	/** End a pending op, from any thread and under any lock. It must not be touched again. */
	void (*finish)(struct ex_op *op, enum ex_outcome outcome);
};

/** Set the op's error and yield EX_FAILED. */
#define ex_op_fail(op, ...)                                                                        \
	(ex_error_set(&(op)->error, GT_RT_ERROR_OTHER, (op)->def->name, __VA_ARGS__), EX_FAILED)

struct ex_kernel {
	const char *op;
	const char *name;
	enum ex_outcome (*run)(struct ex_op *op);
	enum ex_type type;		    /**< EX_ANY serves nodes of every type. */
	enum ex_type inputs[EX_MAX_INPUTS]; /**< Checked before `run`. EX_ANY is the node's type. */
	uint32_t output_count;
	enum gt_rt_action action;
	enum ex_resource_kind resource;
	/** Optional. The step has failed: finish @p op with EX_FAILED if it is pending. */
	void (*cancel)(struct ex_op *op);
	/** Optional. The step is over, whether or not @p op ran: give up what it holds. */
	void (*release)(struct ex_op *op);
};

/** A plugin exports one of these under the name `ex_plugin`. */
struct ex_plugin {
	uint32_t abi;
	const struct ex_kernel *kernels; /**< Ends with an entry whose `op` is NULL. */
};

#endif
