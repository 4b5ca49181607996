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

/* What libstdc++ asks of a function's manager. */
enum {
	GET_TYPE,
	GET_FUNCTOR,
	CLONE,
	DESTROY
};

static struct gt_run runs[MOST_RUNS];

uint32_t gt_run_number(const struct gt_run *run)
{
	return (uint32_t)(run - runs) + 1;
}

struct gt_run *gt_run_numbered(uint32_t number)
{
	return &runs[number - 1];
}

static struct gt_run *claim_run(void)
{
	for (struct gt_run *run = runs; run < runs + MOST_RUNS; run++) {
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

void gt_run_hold(struct gt_run *run)
{
	ADD(run->holds, 1);
}

__attribute__((noinline)) void gt_run_release(struct gt_run *run)
{
	if (drop(&run->holds))
		return;
	gt_rt_step_end(run->step, run->failure ? &run->failure->error : NULL);
	free(run->failure);
	drop(&run->claims);
}

static bool manage(struct gt_callback *to, const struct gt_callback *from, int operation)
{
	struct gt_run *run = (void *)from->storage[0];
	if (operation == DESTROY) {
		// What the inner callback has captured must go exactly when it would have without
		// us.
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

static void invoke(const struct gt_callback *self, const uint64_t *status)
{
	struct gt_run *run = (void *)self->storage[0];
	if (SWAP(run->graph, NULL)) {
		SET(run->runner, 0);
		if (!gt_status_is_ok(*status) && (run->failure = malloc(sizeof *run->failure)))
			gt_status_read(*status, run->failure);
		gt_run_release(run);
	}
	run->inner.invoke(&run->inner, status);
}

/* Freed memory may hold copies of a callback, so what it leads to has to fit as well. */
static struct gt_run *run_behind(const uint64_t *callback, uint64_t id)
{
	struct gt_run *run = (void *)callback[0];
	if (callback[2] != (uintptr_t)manage || callback[0] - (uintptr_t)runs >= sizeof runs ||
	    (callback[0] - (uintptr_t)runs) % sizeof *run || GET(run->id) != id ||
	    GET(run->uses) != callback[1])
		return NULL;
	return GET(run->graph) ? run : NULL;
}

struct gt_run *gt_run_find(uint64_t runner, uint64_t id)
{
	uint64_t words[STATE_WORDS] = { 0 };
	size_t in_page = PAGE - runner % PAGE;
	if (runner % GT_WORD || runner < PAGE ||
	    !(gt_peek_bytes(&gt_own_memory, runner, words, sizeof words) ||
	      (in_page < sizeof words && gt_peek_bytes(&gt_own_memory, runner, words, in_page))) ||
	    !words[2] || !words[3])
		return NULL;
	for (size_t i = 4; i + 4 <= STATE_WORDS; i++) {
		struct gt_run *run = run_behind(&words[i], id);
		uint64_t known = run ? GET(run->runner) : 0;
		if (run && (!known || known == runner)) {
			SET(run->callback, runner + i * GT_WORD);
			__atomic_store_n(&run->runner, runner, __ATOMIC_RELEASE);
			return run;
		}
	}
	return NULL;
}

static void begin(uint64_t executor, uint64_t id, struct gt_callback *done)
{
	struct gt_rt_step_opts opts = { .size = sizeof opts, .id = id };
	gt_kernels_find_parent(&opts);
	// Functions draw negative ids. A step that nothing here asked for came by RunGraph.
	bool is_served = !opts.parent && !gt_calls_are_open() && (int64_t)id > 0;
	bool is_nested = opts.parent || (!is_served && !gt_calls_are_open());
	const char *label = is_served ? "RunGraph" : gt_calls_label();
	struct gt_probe_graph *graph =
		gt_graph_of_executor(executor, is_nested ? "function" : label);
	struct gt_run *run = graph ? claim_run() : NULL;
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
	// It was passed by value, so it is ours to replace, and the caller's to destroy.
	*done = (struct gt_callback){ { (uintptr_t)run, ADD(run->uses, 1) }, manage, invoke };
}

void (*gt_real_run)(uint64_t executor, const uint64_t *args, struct gt_callback *done);

void gt_on_run(uint64_t executor, const uint64_t *args, struct gt_callback *done)
{
	gt_hooks_announce();
	if (gt_hooks_follow_kernels() && done->manage)
		begin(executor, args[0], done);
	gt_real_run(executor, args, done);
}
