#include "runtime/tensorflow/graphs.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/freestanding/glob.h"
#include "common/freestanding/layout/rtti.h"
#include "common/freestanding/tensorflow/cluster.h"
#include "common/freestanding/tensorflow/graph.h"
#include "runtime/tensorflow/bindings.h"
#include "runtime/tensorflow/memory.h"

_Static_assert((int)GT_ACTION_OUTPUT == GT_RT_OUTPUT && (int)GT_RESOURCE_MUTEX == GT_RT_MUTEX &&
		       sizeof(struct gt_tf_input) == sizeof(struct gt_rt_input) &&
		       sizeof(struct gt_tf_attribute) == sizeof(struct gt_rt_attribute),
	       "the public header repeats these in the same order");

static pthread_mutex_t describing = PTHREAD_MUTEX_INITIALIZER;
static struct gt_tf_kernel_layout kernel_layout;

static const char *keep_joined(struct gt_tf_graph *graph, const char *first, const char *second)
{
	char text[GT_MAX_NAME_BYTES];
	(void)snprintf(text, sizeof text, "%s%s", first, second);
	return gt_tf_graph_keep(graph, text, strlen(text));
}

struct naming {
	struct gt_tf_graph *graph;
	const char *symbol;
};

static bool name_class(const char *type, void *data)
{
	struct naming *naming = data;
	naming->symbol = keep_joined(naming->graph, "_Z", type);
	return true;
}

static uint32_t number_attribute(struct gt_tf_graph *graph, struct gt_tf_node *node,
				 const char *name)
{
	const char *text = gt_tf_node_attribute(graph, node, name);
	return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static void apply_special_cases(struct gt_tf_graph *graph, struct gt_tf_node *from,
				struct gt_rt_node *node)
{
	// The executor of 2.x creates no OpKernelContext for these ops, so the probe never sees
	// them run.
	if (GT_MATCHES(node->op, "Const", "HostConst", "NoOp", "VarHandleOp"))
		node->flags = GT_RT_SILENT;
	if (node->action == GT_RT_SEND &&
	    GT_MATCHES(gt_tf_node_attribute(graph, from, "client_terminated"), "true"))
		node->flags = GT_RT_FETCHED;
	if (node->action == GT_RT_SWITCH && !gt_tfprobe_is_hooked(GT_FOR_BRANCHES))
		node->action = GT_RT_COMPUTE;
	// A handle that is passed in at run time has no name here.
	if (gt_action_uses_resource(from->meaning->action) && !node->resource)
		node->resource = keep_joined(graph, "of ", node->name);
	if (node->action == GT_RT_COLLECTIVE) {
		node->group = number_attribute(graph, from, "group_key");
		node->group_size = number_attribute(graph, from, "group_size");
		node->instance = number_attribute(graph, from, "instance_key");
	}
	if (GT_MATCHES(node->op, "*While") && !node->loop)
		node->loop = node->name;
}

static struct gt_rt_node convert(struct gt_tf_graph *graph, struct gt_tf_node *from)
{
	struct naming naming = { graph, NULL };
	gt_rtti_visit(graph->peek, gt_peek_word(graph->peek, from->kernel), name_class, &naming);
	struct gt_rt_node node = {
		.name = from->name,
		.op = from->op,
		.kernel = naming.symbol,
		.action = (enum gt_rt_action)from->meaning->action,
		.inputs = (const void *)from->inputs,
		.input_count = from->input_count,
		.attributes = (const void *)from->attributes,
		.attribute_count = from->attribute_count,
		.resource = from->resource,
		.resource_kind = (enum gt_rt_resource_kind)from->meaning->resource,
		.channel = from->channel,
		.peer = from->peer,
		.loop = from->loop,
	};
	apply_special_cases(graph, from, &node);
	return node;
}

static struct gt_rt_graph *publish(struct gt_tf_graph *graph, const char *label, uint64_t device)
{
	struct gt_string device_name;
	struct gt_rt_node *nodes = gt_tf_graph_allocate(graph, graph->node_count, sizeof *nodes);
	for (uint32_t i = 0; nodes && i < graph->node_count; i++)
		nodes[i] = convert(graph, &graph->nodes[i]);
	return gt_rt_graph_new(&(struct gt_rt_graph_opts){
		.size = sizeof(struct gt_rt_graph_opts),
		.node_size = sizeof *nodes,
		.nodes = nodes,
		.node_count = graph->node_count,
		.label = label,
		.device = device && gt_tf_device_name(graph->peek, device, &device_name)
				  ? device_name.text
				  : NULL,
	});
}

static uint32_t *place_of(const struct gt_tfprobe_graph *graph, uint64_t kernel)
{
	uint32_t i = (uint32_t)(gt_tfprobe_hash_address(kernel) >> graph->shift);
	while (graph->by_kernel[i] && graph->nodes[graph->by_kernel[i] - 1].kernel != kernel)
		i = (i + 1) & graph->mask;
	return &graph->by_kernel[i];
}

struct gt_tfprobe_node *gt_tfprobe_graph_find(struct gt_tfprobe_graph *graph, uint64_t kernel)
{
	uint32_t number = *place_of(graph, kernel);
	return number ? &graph->nodes[number - 1] : NULL;
}

static struct gt_tfprobe_graph *new_index(const struct gt_tf_graph *from)
{
	uint32_t count = from->node_count + 2;
	unsigned bits = 33 - (unsigned)__builtin_clz(count); // at most half full
	struct gt_tfprobe_graph *graph = calloc(1, sizeof *graph + count * sizeof *graph->nodes +
							   (sizeof *graph->by_kernel << bits));
	if (!graph)
		return NULL;
	graph->shift = 64 - bits;
	graph->mask = (UINT32_C(1) << bits) - 1;
	graph->by_kernel = (void *)(graph->nodes + count);
	for (uint32_t i = 0; i < count; i++) {
		struct gt_tfprobe_node *node = &graph->nodes[i];
		node->is_reported = i < from->node_count;
		node->kernel = node->is_reported ? from->nodes[i].kernel
						 : from->source_and_sink[i - from->node_count];
		node->calls = node->is_reported && from->nodes[i].meaning->action == GT_ACTION_CALL;
		*place_of(graph, node->kernel) = i + 1;
	}
	return graph;
}

static void graph_free(struct gt_tfprobe_graph *graph)
{
	if (graph)
		gt_rt_graph_free(graph->handle);
	free(graph);
}

/* A graph that cannot be read is remembered too, so that it is not tried at every step. */
static struct gt_tfprobe_graph *describe(enum gt_tfprobe_key_kind kind, uint64_t object,
					 const char *label)
{
	bool is_executor = kind == GT_TFPROBE_KEY_EXECUTOR;
	struct gt_tf_graph read = { &gt_tfprobe_memory, .layout = &kernel_layout };
	bool is_read =
		(is_executor ? gt_tf_graph_of_executor : gt_tf_graph_of_kernel)(&read, object);
	struct gt_tfprobe_graph *graph = is_read || is_executor ? new_index(&read) : NULL;
	if (graph) {
		graph->class = gt_tfprobe_word_at(object);
		// An executor's first member is its device.
		if (is_read)
			graph->handle =
				publish(&read, label,
					is_executor ? gt_tfprobe_word_at(object + GT_WORD) : 0);
	}
	gt_tf_graph_clear(&read);
	if (!is_read && is_executor)
		gt_rt_add_gap("some steps", "the probe does not understand this build's graphs",
			      "please report the TensorFlow version");
	if (graph && gt_tfprobe_table_add(kind, object, (uintptr_t)graph))
		return graph;
	graph_free(graph);
	return NULL;
}

static struct gt_tfprobe_graph *find(enum gt_tfprobe_key_kind kind, uint64_t object)
{
	struct gt_tfprobe_graph *graph = (void *)gt_tfprobe_table_find(kind, object);
	return graph && graph->class == gt_tfprobe_word_at(object) ? graph : NULL;
}

static struct gt_tfprobe_graph *graph_of(enum gt_tfprobe_key_kind kind, uint64_t object,
					 const char *label)
{
	struct gt_tfprobe_graph *graph = find(kind, object);
	if (!graph) {
		int saved_errno = errno;
		pthread_mutex_lock(&describing);
		graph = find(kind, object);
		if (!graph) {
			graph_free((void *)gt_tfprobe_table_remove(kind, object));
			graph = describe(kind, object, label);
		}
		pthread_mutex_unlock(&describing);
		errno = saved_errno;
	}
	return graph && graph->handle ? graph : NULL;
}

struct gt_tfprobe_graph *gt_tfprobe_graph_of_executor(uint64_t executor, const char *label)
{
	return graph_of(GT_TFPROBE_KEY_EXECUTOR, executor, label);
}

struct gt_tfprobe_graph *gt_tfprobe_graph_of_kernel(uint64_t kernel)
{
	return graph_of(GT_TFPROBE_KEY_KERNEL, kernel, "op");
}

void gt_tfprobe_graphs_after_fork(void)
{
	pthread_mutex_init(&describing, NULL);
}

void (*gt_tfprobe_real_executor_end)(uint64_t executor),
	(*gt_tfprobe_real_kernel_end)(uint64_t kernel);

void gt_tfprobe_on_executor_end(uint64_t executor)
{
	graph_free((void *)gt_tfprobe_table_remove(GT_TFPROBE_KEY_EXECUTOR, executor));
	gt_tfprobe_real_executor_end(executor);
}

void gt_tfprobe_on_kernel_end(uint64_t kernel)
{
	graph_free((void *)gt_tfprobe_table_remove(GT_TFPROBE_KEY_KERNEL, kernel));
	gt_tfprobe_real_kernel_end(kernel);
}
