#include "runtime/tensorflow/runs.h"

#include <stdlib.h>

#include "runtime/slots.h"
#include "runtime/tensorflow/bindings.h"
#include "runtime/tensorflow/status.h"
#include "runtime/tensorflow/thread.h"

enum {
	MOST_RUNS = 1 << 14,
	STATE_WORDS = 64, /**< From the runner to the end of the done callback, at most. */
	PAGE = 4096,
};

/* The operations that libstdc++ passes to the manager of a std::function. */
enum {
	GET_TYPE,
	GET_FUNCTOR,
	CLONE,
	DESTROY
};

static struct gt_tfprobe_run runs[MOST_RUNS];

uint32_t gt_tfprobe_run_number(const struct gt_tfprobe_run *run)
{
	return (uint32_t)(run - runs) + 1;
}

struct gt_tfprobe_run *gt_tfprobe_run_numbered(uint32_t number)
{
	return &runs[number - 1];
}

static struct gt_tfprobe_run *claim_run(void)
{
	for (struct gt_tfprobe_run *run = runs; run < runs + MOST_RUNS; run++) {
		uint32_t unused = 0;
		if (!GET(run->claims) &&
		    __atomic_compare_exchange_n(&run->claims, &unused, 2, false, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return run;
	}
	gt_rt_add_gap("some steps", "more run at once than the probe has room for",
		      "read the process with permission to trace it");
	return NULL;
}

static uint32_t drop(uint32_t *count)
{
	return __atomic_sub_fetch(count, 1, __ATOMIC_ACQ_REL);
}

void gt_tfprobe_run_hold(struct gt_tfprobe_run *run)
{
	ADD(run->holds, 1);
}

__attribute__((noinline)) void gt_tfprobe_run_release(struct gt_tfprobe_run *run)
{
	if (drop(&run->holds))
		return;
	gt_rt_step_end(run->step, run->failure ? &run->failure->error : NULL);
	free(run->failure);
	drop(&run->claims);
}

static bool manage(struct gt_tfprobe_callback *to, const struct gt_tfprobe_callback *from,
		   int operation)
{
	struct gt_tfprobe_run *run = (void *)from->storage[0];
	if (operation == DESTROY) {
		// Destroy the original callback with our last copy, so that its captures are
		// released at the same moment as without the probe.
		if (drop(&run->copies) == 0) {
			run->inner.manage(&run->inner, &run->inner, DESTROY);
			run->inner.manage = NULL;
			drop(&run->claims);
		}
		return false;
	}
	if (operation == CLONE) {
		ADD(run->copies, 1);
		to->storage[1] = from->storage[1];
	}
	to->storage[0] = operation == GET_TYPE ? 0 : (uintptr_t)run;
	return false;
}

static void invoke(const struct gt_tfprobe_callback *self, const uint64_t *status)
{
	struct gt_tfprobe_run *run = (void *)self->storage[0];
	if (SWAP(run->graph, NULL)) {
		SET(run->runner, 0);
		if (!gt_tfprobe_status_is_ok(*status) &&
		    (run->failure = malloc(sizeof *run->failure)))
			gt_tfprobe_status_read(*status, run->failure);
		gt_tfprobe_run_release(run);
	}
	run->inner.invoke(&run->inner, status);
}

/*
 * Freed memory may hold stale copies of our callback, so the run's id and use count must match too.
 */
static struct gt_tfprobe_run *run_of_callback(const uint64_t *callback, uint64_t id)
{
	struct gt_tfprobe_run *run = (void *)callback[0];
	if (callback[2] != (uintptr_t)manage || callback[0] - (uintptr_t)runs >= sizeof runs ||
	    (callback[0] - (uintptr_t)runs) % sizeof *run || GET(run->id) != id ||
	    GET(run->uses) != callback[1])
		return NULL;
	return GET(run->graph) ? run : NULL;
}

struct gt_tfprobe_run *gt_tfprobe_run_find(uint64_t runner, uint64_t id)
{
	uint64_t words[STATE_WORDS] = { 0 };
	size_t in_page = PAGE - runner % PAGE;
	if (runner % GT_WORD || runner < PAGE ||
	    !(gt_peek_bytes(&gt_tfprobe_memory, runner, words, sizeof words) ||
	      (in_page < sizeof words &&
	       gt_peek_bytes(&gt_tfprobe_memory, runner, words, in_page))) ||
	    !words[2] || !words[3])
		return NULL;
	for (size_t i = 4; i + 4 <= STATE_WORDS; i++) {
		struct gt_tfprobe_run *run = run_of_callback(&words[i], id);
		uint64_t known = run ? GET(run->runner) : 0;
		if (run && (!known || known == runner)) {
			SET(run->callback, runner + i * GT_WORD);
			__atomic_store_n(&run->runner, runner, __ATOMIC_RELEASE);
			return run;
		}
	}
	return NULL;
}

static void begin(uint64_t executor, uint64_t id, struct gt_tfprobe_callback *done)
{
	struct gt_rt_step_opts opts = { .size = sizeof opts, .id = id };
	gt_tfprobe_thread_find_parent(&opts);
	// Functions get negative step ids. A step with a positive id and no local caller came from
	// a RunGraph request.
	bool is_served = !opts.parent && !gt_tfprobe_thread_is_in_call() && (int64_t)id > 0;
	bool is_nested = opts.parent || (!is_served && !gt_tfprobe_thread_is_in_call());
	const char *label = is_served ? "RunGraph" : gt_tfprobe_thread_graph_label();
	struct gt_tfprobe_graph *graph =
		gt_tfprobe_graph_of_executor(executor, is_nested ? "function" : label);
	struct gt_tfprobe_run *run = graph ? claim_run() : NULL;
	if (!run)
		return;
	opts.graph = graph->handle;
	opts.flags = is_nested ? GT_RT_NESTED : 0;
	run->inner = *done;
	run->step = gt_rt_step_begin(&opts);
	run->failure = NULL;
	run->holds = run->copies = 1;
	SET(run->id, id);
	SET(run->graph, graph);
	// The callback was passed by value, so we may replace it. The caller will destroy ours.
	*done = (struct gt_tfprobe_callback){ { (uintptr_t)run, ADD(run->uses, 1) },
					      manage,
					      invoke };
}

void (*gt_tfprobe_real_run)(uint64_t executor, const uint64_t *args,
			    struct gt_tfprobe_callback *done);

void gt_tfprobe_on_run(uint64_t executor, const uint64_t *args, struct gt_tfprobe_callback *done)
{
	gt_tfprobe_announce();
	if (gt_tfprobe_can_follow_kernels() && done->manage)
		begin(executor, args[0], done);
	gt_tfprobe_real_run(executor, args, done);
}
