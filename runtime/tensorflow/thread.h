/* What the calling thread is in the middle of: its calls into TensorFlow, and its kernels. */
#ifndef GT_PROBE_THREAD_H
#define GT_PROBE_THREAD_H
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
 * The run that a thread last worked for. Kernels evict the cache between two visits, so these are
 * copies: loading them one through the other would double the probe's cost.
 */
struct gt_tfprobe_run_cache {
	uint64_t runner, id, callback;
	struct gt_run *run;
	uint32_t use;
	struct gt_rt_step *step;
	struct gt_probe_graph *graph;
	struct gt_probe_node *previous, *expected; /**< Steps repeat their order. */
};

struct gt_tfprobe_thread {
	struct gt_tfprobe_run_cache cache;
	unsigned depth, hidden;
	bool has_role;
	/** The asynchronous kernel that it has just launched, if that may start steps. */
	struct gt_tfprobe_kernel launched;
	uint64_t launched_id;
	struct gt_tfprobe_kernel open[GT_TFPROBE_MOST_OPEN_KERNELS]; /**< Its synchronous kernels,
									outermost first. */
	const char *entry; /**< The name of its innermost call into TensorFlow, or NULL. */
};

extern GT_THREAD_LOCAL struct gt_tfprobe_thread gt_tfprobe_self;

bool gt_calls_are_open(void);

/** The label for a graph that the thread's innermost call runs: "session" or "function". */
const char *gt_calls_label(void);

/** If the calling thread starts a step on behalf of a node, name that in @p opts. */
void gt_kernels_find_parent(struct gt_rt_step_opts *opts);

/** The calling thread begins a call, which hides its open kernels. Returns what to restore. */
unsigned gt_kernels_enter_call(void);
void gt_kernels_leave_call(unsigned hidden_before);

#endif
