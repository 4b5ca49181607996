/*
 * Which of a step's AsyncStates are still in use. Those of kernels that finished earlier in the
 * same step look just like them, so the executor's own count of outstanding ops decides.
 */
#include "inspector/frameworks/tensorflow/decoder.h"
#include "inspector/model/flow.h"

enum {
	LARGEST_INPUT_TAG = 1 << 20
};

typedef bool (*kernel_test)(const struct gt_tf_decoder *decoder,
			    const struct gt_tf_running_kernel *kernel, void *data);

/* Free lists are threaded through the first word, where a live state has its count of inputs. */
static bool is_on_free_list(const struct gt_tf_decoder *decoder,
			    const struct gt_tf_running_kernel *kernel, void *data)
{
	(void)data;
	return kernel->async_state && gt_tf_word(decoder, kernel->async_state) > LARGEST_INPUT_TAG;
}

static bool is_upstream(const struct gt_tf_decoder *decoder,
			const struct gt_tf_running_kernel *kernel, void *ancestors)
{
	(void)decoder;
	return g_hash_table_contains(ancestors, gt_tf_running_node(kernel));
}

static bool is_freed(const struct gt_tf_decoder *decoder, const struct gt_tf_running_kernel *kernel,
		     void *data)
{
	(void)data;
	return kernel->async_state &&
	       gt_arenas_is_freed(decoder->arenas, kernel->async_state, GT_TF_SMALLEST_ASYNC_STATE,
				  GT_TF_LARGEST_ASYNC_STATE);
}

static bool has_delivered(const struct gt_tf_decoder *decoder,
			  const struct gt_tf_running_kernel *kernel, void *delivered)
{
	(void)decoder;
	return delivered && ((const bool *)delivered)[kernel->node];
}

static bool is_no_waiter(const struct gt_tf_decoder *decoder,
			 const struct gt_tf_running_kernel *kernel, void *data)
{
	(void)data;
	return gt_tf_has_left_its_resource(decoder, kernel);
}

/* Drops the kernels that pass @p has_finished, unless fewer than @p least would be left. */
static void drop_finished(const struct gt_tf_decoder *decoder, struct gt_tf_run *run, int64_t least,
			  kernel_test has_finished, void *data)
{
	g_autoptr(GPtrArray) finished = g_ptr_array_new();
	gt_each(struct gt_tf_running_kernel, kernel, run->kernels)
		if (kernel->is_async && !kernel->is_proved && has_finished(decoder, kernel, data))
			g_ptr_array_add(finished, kernel);
	if (run->kernels->len - finished->len >= least)
		gt_each(struct gt_tf_running_kernel, kernel, finished)
			g_ptr_array_remove(run->kernels, kernel);
}

/* Merge and ControlTrigger may run without all their inputs, so a walk upstream stops at them. */
static bool needs_all_inputs(const struct gt_node *node)
{
	return !g_str_has_suffix(node->op, "Merge") &&
	       !g_str_has_suffix(node->op, "ControlTrigger");
}

static GPtrArray *running_nodes(const struct gt_tf_run *run)
{
	GPtrArray *nodes = g_ptr_array_new();
	gt_each(struct gt_tf_running_kernel, kernel, run->kernels)
		g_ptr_array_add(nodes, gt_tf_running_node(kernel));
	return nodes;
}

static void drop_upstream(const struct gt_tf_decoder *decoder, struct gt_tf_run *run)
{
	g_autoptr(GPtrArray) nodes = running_nodes(run);
	g_autoptr(GPtrArray) upstream =
		gt_step_reach(run->step, nodes, GT_UPSTREAM, needs_all_inputs);
	g_autoptr(GHashTable) ancestors = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_node, node, upstream)
		g_hash_table_add(ancestors, node);
	drop_finished(decoder, run, run->step->outstanding, is_upstream, ancestors);
}

static void mark_nodes(const struct gt_tf_run *run)
{
	struct gt_step *step = run->step;
	g_autoptr(GPtrArray) running = running_nodes(run);
	g_autoptr(GPtrArray) upstream = gt_step_reach(step, running, GT_UPSTREAM, needs_all_inputs);
	g_autoptr(GPtrArray) downstream = gt_step_reach(step, running, GT_DOWNSTREAM, NULL);
	// If nothing else is ready, every node that is not behind a running one is done.
	bool is_quiet = running->len == step->outstanding && !step->uncertain;
	gt_each(struct gt_node, node, is_quiet ? step->nodes : upstream)
		node->state = GT_NODE_DONE;
	gt_each(struct gt_node, node, downstream)
		node->state = GT_NODE_WAITING;
	gt_each(struct gt_tf_running_kernel, kernel, run->kernels) {
		struct gt_node *node = gt_tf_running_node(kernel);
		node->state = GT_NODE_RUNNING;
		if (kernel->sample) {
			node->tid = kernel->sample->tid;
			node->depth = gt_stack_depth(kernel->sample, kernel->stack_address);
		}
	}
}

void gt_tf_drop_finished_kernels(struct gt_tf_decoder *decoder, struct gt_tf_run *run)
{
	int64_t outstanding = run->step->outstanding;
	drop_finished(decoder, run, 0, is_on_free_list, NULL);
	drop_finished(decoder, run, outstanding, is_no_waiter, NULL);
	g_autofree bool *delivered = gt_tf_find_delivered(decoder, run);
	drop_finished(decoder, run, 0, has_delivered, delivered);
	// The slow heap walk is needed only if the counts differ, or may agree by chance because a
	// blocked thread holds back ready nodes, which the executor counts too.
	bool is_on_a_thread = false;
	gt_each(struct gt_tf_running_kernel, kernel, run->kernels)
		is_on_a_thread |= !kernel->is_async || kernel->is_proved;
	if (run->kernels->len != outstanding || is_on_a_thread)
		drop_finished(decoder, run, 0, is_freed, NULL);
	drop_upstream(decoder, run);
	run->step->uncertain |= run->kernels->len > outstanding;
	mark_nodes(run);
}
