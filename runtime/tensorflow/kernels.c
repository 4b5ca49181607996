#include "runtime/tensorflow/kernels.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/slots.h"
#include "runtime/tensorflow/calls.h"
#include "runtime/tensorflow/hooks.h"
#include "runtime/tensorflow/params.h"
#include "runtime/tensorflow/status.h"

enum {
	DEEPEST = 12
};

struct flight {
	uint64_t context;
	struct gt_rt_step *step;
	uint32_t node;
	bool is_alone; /**< The step was made for this one kernel. */
};

/*
 * The run that a thread last worked for. Kernels evict the cache between two visits, so these are
 * copies: loading them one through the other would double the probe's cost.
 */
struct post {
	uint64_t runner, id, callback;
	struct gt_run *run;
	uint32_t use;
	struct gt_rt_step *step;
	struct gt_probe_graph *graph;
	struct gt_probe_node *previous, *expected; /**< Steps repeat their order. */
};

struct thread {
	struct post post;
	unsigned depth, hidden;
	bool has_role;
	/** The asynchronous kernel that it has just launched, if that may start steps. */
	struct flight launched;
	uint64_t launched_id;
	struct flight open[DEEPEST]; /**< Its synchronous kernels, outermost first. */
};

static GT_THREAD_LOCAL struct thread own;

/* glibc puts a thread's own variables at the end of its stack, except for the main thread's. */
static bool is_on_stack(uint64_t address)
{
	uint64_t frame = (uintptr_t)__builtin_frame_address(0), end = (uintptr_t)&own;
	return address > frame && (end < frame || address < end);
}

static void take_pool_role(void)
{
	own.has_role = true;
	if (!gt_calls_are_open() && syscall(SYS_gettid) != getpid())
		gt_rt_thread_role(GT_RT_ROLE_POOL, NULL);
}

static void begin_sync(struct flight flight)
{
	gt_rt_node_begin(flight.step, flight.node);
	own.open[own.depth++] = flight;
}

/* Its context may outlive the executor's last word on the step, so it holds the step open. */
static void begin_async(struct flight flight, struct gt_run *run, bool calls)
{
	if (!gt_table_add(GT_OBJECT_CONTEXT, flight.context,
			  (uint64_t)gt_run_number(run) << 32 | flight.node))
		return;
	gt_run_hold(run);
	gt_rt_node_begin(flight.step, flight.node);
	gt_rt_node_wait(flight.step, flight.node, 0);
	if (calls) {
		own.launched = flight;
		own.launched_id = 0;
	}
}

static __attribute__((noinline)) void begin_alone(uint64_t context, uint64_t kernel)
{
	struct gt_rt_step_opts opts = { .size = sizeof opts, .flags = GT_RT_NESTED };
	struct gt_probe_graph *graph = gt_graph_of_kernel(kernel);
	if (!graph)
		return;
	opts.graph = graph->handle;
	gt_kernels_find_parent(&opts);
	begin_sync((struct flight){ context, gt_rt_step_begin(&opts), 0, true });
}

/* The next run may get the same addresses and id, but not the same callback. */
static bool is_at_post(uint64_t params)
{
	const struct post *post = &own.post;
	return post->run && post->runner == gt_word_at(params + GET(gt_params_layout.runner)) &&
	       post->id == gt_word_at(params) && GET(post->run->runner) == post->runner &&
	       GET(post->run->uses) == post->use &&
	       gt_word_at(post->callback) == (uintptr_t)post->run;
}

static __attribute__((noinline)) bool take_post(uint64_t params, uint64_t kernel)
{
	gt_hooks_announce();
	if (!own.has_role)
		take_pool_role();
	struct gt_run *run = gt_params_find_run(params, kernel);
	struct gt_probe_graph *graph = run ? GET(run->graph) : NULL;
	if (graph)
		own.post = (struct post){
			GET(run->runner), run->id, GET(run->callback), run,	    GET(run->uses),
			run->step,	  graph,   graph->nodes,       graph->nodes
		};
	return graph != NULL;
}

static const struct gt_probe_node *node_at_post(uint64_t kernel)
{
	struct post *post = &own.post;
	struct gt_probe_node *node = post->expected;
	if (node->kernel != kernel) {
		node = gt_graph_find(post->graph, kernel);
		if (!node)
			return NULL;
		SET(post->previous->successor, (uint32_t)(node - post->graph->nodes));
	}
	post->previous = node;
	post->expected = &post->graph->nodes[GET(node->successor)];
	__builtin_prefetch(post->expected);
	return node;
}

static __attribute__((noinline)) bool learn(uint64_t context, uint64_t params)
{
	gt_hooks_announce();
	return gt_hooks_follow_kernels() && gt_params_learn(context, params);
}

static void begin(uint64_t context, uint64_t params)
{
	if (!__atomic_load_n(&gt_params_layout.kernel, __ATOMIC_ACQUIRE) && !learn(context, params))
		return;
	uint64_t kernel = gt_word_at(params + GET(gt_params_layout.kernel));
	if (!kernel)
		return;
	const struct gt_probe_node *node =
		is_at_post(params) || take_post(params, kernel) ? node_at_post(kernel) : NULL;
	bool is_sync = is_on_stack(context);
	if ((is_sync && own.depth == DEEPEST) || (node && !node->is_reported))
		return;
	if (node) {
		struct flight flight = { context, own.post.step,
					 (uint32_t)(node - own.post.graph->nodes), false };
		own.launched.context = 0;
		if (is_sync)
			begin_sync(flight);
		else
			begin_async(flight, own.post.run, node->calls);
	} else if (is_sync) {
		begin_alone(context, kernel);
	}
}

static const struct flight *innermost(uint64_t context)
{
	return own.depth && own.open[own.depth - 1].context == context ? &own.open[own.depth - 1]
								       : NULL;
}

static uint64_t status_of(uint64_t context)
{
	return gt_word_at(context + GET(gt_params_layout.status));
}

static void end_node(struct gt_rt_step *step, uint32_t node, uint64_t context)
{
	if (gt_status_is_ok(status_of(context)))
		gt_rt_node_end(step, node);
	else
		gt_rt_node_fail(step, node);
}

/* Not inlined, to keep its large frame out of the hot path. */
static __attribute__((noinline)) void end_alone(struct gt_rt_step *step, uint64_t context)
{
	struct gt_status status;
	bool has_failed = !gt_status_is_ok(status_of(context));
	if (has_failed)
		gt_status_read(status_of(context), &status);
	gt_rt_step_end(step, has_failed ? &status.error : NULL);
}

static void end(uint64_t context)
{
	const struct flight *flight = innermost(context);
	if (flight) {
		own.depth--;
		end_node(flight->step, flight->node, context);
		if (flight->is_alone)
			end_alone(flight->step, context);
		return;
	}
	uint64_t async = gt_table_remove(GT_OBJECT_CONTEXT, context);
	if (async) {
		struct gt_run *run = gt_run_numbered(async >> 32);
		end_node(run->step, (uint32_t)async, context);
		gt_run_release(run);
	}
}

static void note_output(uint64_t context, int port)
{
	const struct flight *flight = innermost(context);
	uint64_t async = flight ? 0 : gt_table_find(GT_OBJECT_CONTEXT, context);
	if (flight)
		gt_rt_node_output(flight->step, flight->node, (uint32_t)port);
	else if (async)
		gt_rt_node_output(gt_run_numbered(async >> 32)->step, (uint32_t)async,
				  (uint32_t)port);
}

void gt_kernels_find_parent(struct gt_rt_step_opts *opts)
{
	// The return from a launch is not seen. The partitions of one function share their id.
	bool is_launching = own.launched.context &&
			    (!own.launched_id || own.launched_id == opts->id) &&
			    gt_table_find(GT_OBJECT_CONTEXT, own.launched.context);
	const struct flight *parent = own.depth > own.hidden ? &own.open[own.depth - 1] : NULL;
	if (is_launching) {
		own.launched_id = opts->id;
		parent = &own.launched;
	}
	if (parent) {
		opts->parent = parent->step;
		opts->parent_node = parent->node;
	}
}

unsigned gt_kernels_enter_call(void)
{
	unsigned hidden_before = own.hidden;
	// Running a kernel outside a call, as when folding constants, has passed for a pool's work.
	if (own.has_role && !own.depth && !gt_calls_are_open())
		gt_rt_thread_role(GT_RT_ROLE_APPLICATION, NULL);
	own.hidden = own.depth;
	own.launched.context = 0;
	return hidden_before;
}

void gt_kernels_leave_call(unsigned hidden_before)
{
	own.hidden = hidden_before;
}

void (*gt_real_context)(uint64_t context, uint64_t params, int outputs);
void (*gt_real_eager_context)(uint64_t context, uint64_t params);
void (*gt_real_context_end)(uint64_t context);
void (*gt_real_output)(uint64_t context, int port, uint64_t tensor);
void (*gt_real_moved_output)(uint64_t context, int port, uint64_t tensor);
void (*gt_real_ref_output)(uint64_t context, int input, int port);

__attribute__((flatten)) void gt_on_context(uint64_t context, uint64_t params, int outputs)
{
	gt_real_context(context, params, outputs);
	begin(context, params);
}

void gt_on_eager_context(uint64_t context, uint64_t params)
{
	gt_real_eager_context(context, params);
	// In some builds it reaches the other constructor through the GOT, and so its hook.
	if (is_on_stack(context) && !innermost(context))
		begin(context, params);
}

__attribute__((flatten)) void gt_on_context_end(uint64_t context)
{
	end(context);
	gt_real_context_end(context);
}

void gt_on_output(uint64_t context, int port, uint64_t tensor)
{
	note_output(context, port);
	gt_real_output(context, port, tensor);
}

void gt_on_moved_output(uint64_t context, int port, uint64_t tensor)
{
	note_output(context, port);
	gt_real_moved_output(context, port, tensor);
}

void gt_on_ref_output(uint64_t context, int input, int port)
{
	note_output(context, port);
	gt_real_ref_output(context, input, port);
}
