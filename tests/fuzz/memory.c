/* TensorFlow's objects in a target's memory. The input starts with the address of each. */
#include "common/freestanding/layout/containers.h"
#include "common/freestanding/tensorflow/cluster.h"
#include "common/freestanding/tensorflow/graph.h"
#include "tests/fuzz/fuzz.h"

struct roots {
	uint64_t executor, kernel, server_def, device, deque, vector;
};

static void check_task(const char *task, const char *address, G_GNUC_UNUSED void *data)
{
	g_assert(gt_tf_task_length(task) <= strlen(task) && strlen(address) < GT_MAX_NAME_BYTES);
}

static bool read_graph(const struct gt_peek *peek, uint64_t address,
		       bool (*reader)(struct gt_tf_graph *, uint64_t))
{
	struct gt_tf_kernel_layout layout = { 0 };
	struct gt_tf_graph graph = { .peek = peek, .layout = &layout };
	bool is_read = reader(&graph, address);
	for (uint32_t i = 0; is_read && i < graph.node_count; i++) {
		struct gt_tf_node *node = &graph.nodes[i];
		gt_tf_node_read_attributes(&graph, node);
		g_assert(*node->name && *node->op);
		for (uint32_t j = 0; j < node->input_count; j++)
			g_assert(node->inputs[j].node < graph.node_count);
	}
	gt_tf_graph_clear(&graph);
	return is_read;
}

bool fuzz(struct input input)
{
	const struct gt_peek peek = { input_as_memory, &input };
	struct roots roots;
	if (!gt_peek_bytes(&peek, INPUT_ADDRESS, &roots, sizeof roots))
		return false;

	struct gt_string job = { 0 }, text;
	struct gt_deque deque;
	uint64_t elements;
	gt_string_read_start(&peek, roots.vector, &text);
	gt_inlined_vector_read(&peek, roots.vector, &elements);
	if (gt_deque_read(&peek, roots.deque, &deque))
		gt_deque_address(&peek, &deque, gt_deque_bytes(&deque) / 2);
	bool has_task = gt_tf_server_def_read(&peek, roots.server_def, check_task, NULL, &job) &&
			gt_tf_device_task(&peek, roots.device, job.text, &text);
	bool has_kernel = read_graph(&peek, roots.kernel, gt_tf_graph_of_kernel);
	return read_graph(&peek, roots.executor, gt_tf_graph_of_executor) && has_kernel && has_task;
}
