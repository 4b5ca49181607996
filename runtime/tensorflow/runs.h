/* One run of an executor, from RunAsync() until its done callback. */
#ifndef GT_TFPROBE_RUNS_H
#define GT_TFPROBE_RUNS_H
#include "runtime/tensorflow/graphs.h"
#include "runtime/tensorflow/memory.h"

/** libstdc++'s std::function<void(const Status &)>. */
struct gt_tfprobe_callback {
	uint64_t storage[2];
	bool (*manage)(struct gt_tfprobe_callback *to, const struct gt_tfprobe_callback *from,
		       int operation);
	void (*invoke)(const struct gt_tfprobe_callback *self, const uint64_t *status);
};

/**
 * Runs are never freed, so a stale pointer to one is safe to follow. `inner` comes first and the
 * size is fixed, because graphtop's memory reader unwraps a run like any other closure.
 */
struct gt_tfprobe_run {
	struct gt_tfprobe_callback inner;
	struct gt_tfprobe_graph *graph;
	struct gt_rt_step *step;
	uint64_t id;
	uint64_t runner;   /**< In the ExecutorState: what its kernels' Params point to. */
	uint64_t callback; /**< In the ExecutorState: our done callback. */
	struct gt_tfprobe_status *failure;
	uint32_t uses;	 /**< Counts reuses of this struct, to recognise stale callbacks. */
	uint32_t claims; /**< One while the step is open, and one while our callback exists. */
	uint32_t copies; /**< How many copies of our callback exist. */
	/** Keeps the step open: one for the executor, one per asynchronous kernel. */
	uint32_t holds;
} __attribute__((aligned(128)));

/** The run whose ExecutorState has the std::function at @p runner, which may be any address. */
struct gt_tfprobe_run *gt_tfprobe_run_find(uint64_t runner, uint64_t id);

void gt_tfprobe_run_hold(struct gt_tfprobe_run *run);
void gt_tfprobe_run_release(struct gt_tfprobe_run *run);

/** Convert between a run and its number, which fits into 32 bits and is never 0. */
uint32_t gt_tfprobe_run_number(const struct gt_tfprobe_run *run);
struct gt_tfprobe_run *gt_tfprobe_run_numbered(uint32_t number);

extern void (*gt_tfprobe_real_run)(uint64_t executor, const uint64_t *args,
				   struct gt_tfprobe_callback *done);
void gt_tfprobe_on_run(uint64_t executor, const uint64_t *args, struct gt_tfprobe_callback *done);

#endif
