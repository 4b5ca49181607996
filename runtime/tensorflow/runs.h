/* One run of an executor, from RunAsync() until its done callback. */
#ifndef GT_PROBE_RUNS_H
#define GT_PROBE_RUNS_H
#include "runtime/tensorflow/graphs.h"
#include "runtime/tensorflow/memory.h"

/** libstdc++'s std::function<void(const Status &)>. */
struct gt_callback {
	uint64_t storage[2];
	bool (*manage)(struct gt_callback *to, const struct gt_callback *from, int operation);
	void (*invoke)(const struct gt_callback *self, const uint64_t *status);
};

/**
 * Runs are never freed, so a stale pointer to one is safe to follow. The callback comes first and
 * the size is fixed because a reader of memory takes this for one more closure around it.
 */
struct gt_run {
	struct gt_callback inner;
	struct gt_probe_graph *graph;
	struct gt_rt_step *step;
	uint64_t id;
	uint64_t runner;   /**< In the ExecutorState: what its kernels' Params point to. */
	uint64_t callback; /**< In the ExecutorState: our done callback. */
	struct gt_status *failure;
	uint32_t uses;	 /**< Tells its callback from those of earlier runs in its place. */
	uint32_t claims; /**< One while the step is open, and one while our callback exists. */
	uint32_t copies; /**< Of our callback. */
	uint32_t holds; /**< The step stays open for the executor, and for each kernel in flight. */
} __attribute__((aligned(128)));

/** The run whose ExecutorState has the std::function at @p runner, which may be any address. */
struct gt_run *gt_run_find(uint64_t runner, uint64_t id);

void gt_run_hold(struct gt_run *run);
void gt_run_release(struct gt_run *run);

/** Runs fit into 32 bits by these. */
uint32_t gt_run_number(const struct gt_run *run);
struct gt_run *gt_run_numbered(uint32_t number);

extern void (*gt_real_run)(uint64_t executor, const uint64_t *args, struct gt_callback *done);
void gt_on_run(uint64_t executor, const uint64_t *args, struct gt_callback *done);

#endif
