#include "runtime/tensorflow/kernels.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/slots.h"
#include "runtime/tensorflow/bindings.h"
#include "runtime/tensorflow/params.h"
#include "runtime/tensorflow/status.h"
#include "runtime/tensorflow/thread.h"

/*
 * Whether @p address is on this thread's stack. glibc puts thread-local variables at the top of the
 * stack, except in the main thread.
 */
static bool is_on_stack(uint64_t address)
{
	uint64_t frame = (uintptr_t)__builtin_frame_address(0), end = (uintptr_t)&gt_tfprobe_self;
	return address > frame && (end < frame || address < end);
}

static void take_pool_role(void)
{
	gt_tfprobe_self.has_role = true;
	if (!gt_tfprobe_thread_is_in_call() && syscall(SYS_gettid) != getpid())
		gt_rt_thread_role(GT_RT_ROLE_POOL, NULL);
}

static void begin_sync(struct gt_tfprobe_kernel running)
{
	gt_rt_node_begin(running.step, running.node);
	gt_tfprobe_self.open[gt_tfprobe_self.depth++] = running;
}

/* An asynchronous kernel's context may outlive the done callback, so it keeps the step open. */
static void begin_async(struct gt_tfprobe_kernel running, struct gt_tfprobe_run *run, bool calls)
{
	if (!gt_tfprobe_table_add(GT_TFPROBE_KEY_CONTEXT, running.context,
				  (uint64_t)gt_tfprobe_run_number(run) << 32 | running.node))
		return;
	gt_tfprobe_run_hold(run);
	gt_rt_node_begin(running.step, running.node);
	gt_rt_node_wait(running.step, running.node, 0);
	if (calls) {
		gt_tfprobe_self.launched = running;
		gt_tfprobe_self.launched_id = 0;
	}
}

static __attribute__((noinline)) void begin_standalone(uint64_t context, uint64_t kernel)
{
	struct gt_rt_step_opts opts = { .size = sizeof opts, .flags = GT_RT_NESTED };
	struct gt_tfprobe_graph *graph = gt_tfprobe_graph_of_kernel(kernel);
	if (!graph)
		return;
	opts.graph = graph->handle;
	gt_tfprobe_thread_find_parent(&opts);
	begin_sync((struct gt_tfprobe_kernel){ context, gt_rt_step_begin(&opts), 0, true });
}

/* A later run may reuse the addresses and the id, so the callback is compared as well. */
static bool is_run_cached(uint64_t params)
{
	const struct gt_tfprobe_run_cache *cache = &gt_tfprobe_self.cache;
	return cache->run &&
	       cache->runner == gt_tfprobe_word_at(params + GET(gt_tfprobe_params_layout.runner)) &&
	       cache->id == gt_tfprobe_word_at(params) &&
	       GET(cache->run->runner) == cache->runner && GET(cache->run->uses) == cache->use &&
	       gt_tfprobe_word_at(cache->callback) == (uintptr_t)cache->run;
}

static __attribute__((noinline)) bool cache_run(uint64_t params, uint64_t kernel)
{
	gt_tfprobe_announce();
	if (!gt_tfprobe_self.has_role)
		take_pool_role();
	struct gt_tfprobe_run *run = gt_tfprobe_params_find_run(params, kernel);
	struct gt_tfprobe_graph *graph = run ? GET(run->graph) : NULL;
	if (graph)
		gt_tfprobe_self.cache = (struct gt_tfprobe_run_cache){
			GET(run->runner), run->id, GET(run->callback), run,	    GET(run->uses),
			run->step,	  graph,   graph->nodes,       graph->nodes
		};
	return graph != NULL;
}

static const struct gt_tfprobe_node *find_cached_node(uint64_t kernel)
{
	struct gt_tfprobe_run_cache *cache = &gt_tfprobe_self.cache;
	struct gt_tfprobe_node *node = cache->expected;
	if (node->kernel != kernel) {
		node = gt_tfprobe_graph_find(cache->graph, kernel);
		if (!node)
			return NULL;
		SET(cache->previous->successor, (uint32_t)(node - cache->graph->nodes));
	}
	cache->previous = node;
	cache->expected = &cache->graph->nodes[GET(node->successor)];
	__builtin_prefetch(cache->expected);
	return node;
}

static __attribute__((noinline)) bool learn(uint64_t context, uint64_t params)
{
	gt_tfprobe_announce();
	return gt_tfprobe_can_follow_kernels() && gt_tfprobe_params_learn(context, params);
}

static void begin(uint64_t context, uint64_t params)
{
	if (!__atomic_load_n(&gt_tfprobe_params_layout.kernel, __ATOMIC_ACQUIRE) &&
	    !learn(context, params))
		return;
	uint64_t kernel = gt_tfprobe_word_at(params + GET(gt_tfprobe_params_layout.kernel));
	if (!kernel)
		return;
	const struct gt_tfprobe_node *node = is_run_cached(params) || cache_run(params, kernel)
						     ? find_cached_node(kernel)
						     : NULL;
	bool is_sync = is_on_stack(context);
	if ((is_sync && gt_tfprobe_self.depth == GT_TFPROBE_MOST_OPEN_KERNELS) ||
	    (node && !node->is_reported))
		return;
	if (node) {
		struct gt_tfprobe_kernel running = {
			context, gt_tfprobe_self.cache.step,
			(uint32_t)(node - gt_tfprobe_self.cache.graph->nodes), false
		};
		gt_tfprobe_self.launched.context = 0;
		if (is_sync)
			begin_sync(running);
		else
			begin_async(running, gt_tfprobe_self.cache.run, node->calls);
	} else if (is_sync) {
		begin_standalone(context, kernel);
	}
}

static const struct gt_tfprobe_kernel *innermost(uint64_t context)
{
	return gt_tfprobe_self.depth &&
			       gt_tfprobe_self.open[gt_tfprobe_self.depth - 1].context == context
		       ? &gt_tfprobe_self.open[gt_tfprobe_self.depth - 1]
		       : NULL;
}

static uint64_t status_of(uint64_t context)
{
	return gt_tfprobe_word_at(context + GET(gt_tfprobe_params_layout.status));
}

static void end_node(struct gt_rt_step *step, uint32_t node, uint64_t context)
{
	if (gt_tfprobe_status_is_ok(status_of(context)))
		gt_rt_node_end(step, node);
	else
		gt_rt_node_fail(step, node);
}

/* Not inlined, to keep its large frame out of the hot path. */
static __attribute__((noinline)) void end_standalone(struct gt_rt_step *step, uint64_t context)
{
	struct gt_tfprobe_status status;
	bool has_failed = !gt_tfprobe_status_is_ok(status_of(context));
	if (has_failed)
		gt_tfprobe_status_read(status_of(context), &status);
	gt_rt_step_end(step, has_failed ? &status.error : NULL);
}

static void end(uint64_t context)
{
	const struct gt_tfprobe_kernel *running = innermost(context);
	if (running) {
		gt_tfprobe_self.depth--;
		end_node(running->step, running->node, context);
		if (running->is_standalone)
			end_standalone(running->step, context);
		return;
	}
	uint64_t async = gt_tfprobe_table_remove(GT_TFPROBE_KEY_CONTEXT, context);
	if (async) {
		struct gt_tfprobe_run *run = gt_tfprobe_run_numbered(async >> 32);
		end_node(run->step, (uint32_t)async, context);
		gt_tfprobe_run_release(run);
	}
}

static void note_output(uint64_t context, int port)
{
	const struct gt_tfprobe_kernel *running = innermost(context);
	uint64_t async = running ? 0 : gt_tfprobe_table_find(GT_TFPROBE_KEY_CONTEXT, context);
	if (running)
		gt_rt_node_output(running->step, running->node, (uint32_t)port);
	else if (async)
		gt_rt_node_output(gt_tfprobe_run_numbered(async >> 32)->step, (uint32_t)async,
				  (uint32_t)port);
}

void (*gt_tfprobe_real_context)(uint64_t context, uint64_t params, int outputs);
void (*gt_tfprobe_real_eager_context)(uint64_t context, uint64_t params);
void (*gt_tfprobe_real_context_end)(uint64_t context);
void (*gt_tfprobe_real_output)(uint64_t context, int port, uint64_t tensor);
void (*gt_tfprobe_real_moved_output)(uint64_t context, int port, uint64_t tensor);
void (*gt_tfprobe_real_ref_output)(uint64_t context, int input, int port);

__attribute__((flatten)) void gt_tfprobe_on_context(uint64_t context, uint64_t params, int outputs)
{
	gt_tfprobe_real_context(context, params, outputs);
	begin(context, params);
}

void gt_tfprobe_on_eager_context(uint64_t context, uint64_t params)
{
	gt_tfprobe_real_eager_context(context, params);
	// In some builds this constructor calls the other one through the GOT, whose hook has then
	// begun the kernel already.
	if (is_on_stack(context) && !innermost(context))
		begin(context, params);
}

__attribute__((flatten)) void gt_tfprobe_on_context_end(uint64_t context)
{
	end(context);
	gt_tfprobe_real_context_end(context);
}

void gt_tfprobe_on_output(uint64_t context, int port, uint64_t tensor)
{
	note_output(context, port);
	gt_tfprobe_real_output(context, port, tensor);
}

void gt_tfprobe_on_moved_output(uint64_t context, int port, uint64_t tensor)
{
	note_output(context, port);
	gt_tfprobe_real_moved_output(context, port, tensor);
}

void gt_tfprobe_on_ref_output(uint64_t context, int input, int port)
{
	note_output(context, port);
	gt_tfprobe_real_ref_output(context, input, port);
}
