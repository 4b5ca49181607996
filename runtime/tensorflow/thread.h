/* What the calling thread is in the middle of: its calls into TensorFlow, and its kernels. */
#ifndef GT_TFPROBE_THREAD_H
#define GT_TFPROBE_THREAD_H
#include "runtime/slots.h"

enum {
	GT_TFPROBE_MOST_OPEN_KERNELS = 12
};

struct gt_tfprobe_kernel {
	uint64_t context;
	struct gt_rt_step *step;
	uint32_t node;
	bool is_standalone; /**< The step was made for this one kernel. */
};

/*
 * The run that the thread last executed a kernel of. Its fields are copied here because kernels
 * evict the CPU cache, and following pointers to them would double the probe's cost.
 */
struct gt_tfprobe_run_cache {
	uint64_t runner, id, callback;
	struct gt_tfprobe_run *run;
	uint32_t use;
	struct gt_rt_step *step;
	struct gt_tfprobe_graph *graph;
	/** Steps tend to run nodes in the same order. */
	struct gt_tfprobe_node *previous, *expected;
};

struct gt_tfprobe_thread {
	struct gt_tfprobe_run_cache cache;
	unsigned depth, hidden;
	bool has_role;
	/** The asynchronous kernel that it has just launched, if that may start steps. */
	struct gt_tfprobe_kernel launched;
	uint64_t launched_id;
	/** The synchronous kernels that it is running, outermost first. */
	struct gt_tfprobe_kernel open[GT_TFPROBE_MOST_OPEN_KERNELS];
	const char *entry; /**< The name of its innermost call into TensorFlow, or NULL. */
};

extern GT_THREAD_LOCAL struct gt_tfprobe_thread gt_tfprobe_self;

bool gt_tfprobe_thread_is_in_call(void);

/** The label for a graph that the thread's innermost call runs: "session" or "function". */
const char *gt_tfprobe_thread_graph_label(void);

/** If the calling thread is starting a step for a node, set that node as the parent in @p opts. */
void gt_tfprobe_thread_find_parent(struct gt_rt_step_opts *opts);

/**
 * Begin a call. Kernels that are already open do not become the parents of its steps. Pass the
 * result to gt_tfprobe_thread_leave_call().
 */
unsigned gt_tfprobe_thread_enter_call(void);
void gt_tfprobe_thread_leave_call(unsigned hidden_before);

#endif
