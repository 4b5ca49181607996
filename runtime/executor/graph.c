#include "runtime/executor/graph.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/executor/resource.h"

// The index of the node called @p name among the first @p count, or else @p count.
static uint32_t find_node(const struct ex_graph *graph, uint32_t count, const char *name,
			  size_t length)
{
	for (uint32_t i = 0; i < count; i++) {
		const char *other = graph->nodes[i].def.name;
		if (strlen(other) == length && memcmp(other, name, length) == 0)
			return i;
	}
	return count;
}

// Only earlier nodes can be inputs, so a graph has no cycle.
static bool add_edge(struct ex_graph *graph, uint32_t to, const char *input, struct ex_error *error)
{
	struct ex_node *node = &graph->nodes[to];
	bool is_control = input[0] == '^';
	const char *name = input + is_control, *suffix = strchrnul(name, ':');
	uint32_t from = find_node(graph, to, name, (size_t)(suffix - name));
	if (from == to)
		return ex_fail(error, "input %s of %s is no earlier node", input, node->def.name);
	if (*suffix && (is_control || (strcmp(suffix, ":0") != 0 && strcmp(suffix, ":1") != 0)))
		return ex_fail(error, "input %s of %s has a bad port", input, node->def.name);
	if (!is_control && node->data_input_count++ < node->input_count)
		return ex_fail(error, "the control inputs of %s must come last", node->def.name);

	struct ex_edge *edge = &node->inputs[node->input_count];
	*edge = (struct ex_edge){
		.from = from,
		.to = to,
		.port = is_control ? GT_RT_CONTROL : strcmp(suffix, ":1") == 0,
		.position = node->input_count++,
		.next = graph->nodes[from].consumers,
	};
	graph->nodes[from].consumers = edge;
	return true;
}

static bool channel_is_taken(const struct ex_graph *graph, uint32_t count, const char *channel)
{
	for (uint32_t i = 0; i < count; i++) {
		const char *other = graph->nodes[i].def.channel;
		if (other && strcmp(other, channel) == 0)
			return true;
	}
	return false;
}

static bool add_node(struct ex_graph *graph, const struct ex_node_def *def, struct ex_error *error)
{
	uint32_t index = graph->node_count++;
	if (!def->name || !def->op || def->value.count > EX_MAX_ELEMENTS)
		return ex_fail(error, "node %u of %s is malformed", index, graph->label);
	if (find_node(graph, index, def->name, strlen(def->name)) < index)
		return ex_fail(error, "two nodes are called %s", def->name);
	if (def->channel && channel_is_taken(graph, index, def->channel))
		return ex_fail(error, "two nodes use the channel %s", def->channel);
	graph->nodes[index].def = *def;
	for (size_t i = 0; i < EX_MAX_INPUTS && def->inputs[i]; i++) {
		if (!add_edge(graph, index, def->inputs[i], error))
			return false;
	}
	return true;
}

struct ex_graph *ex_graph_new(const struct ex_graph_def *def, const struct ex_device *device,
			      struct ex_error *error)
{
	if (def->node_count == 0 || def->node_count > UINT16_MAX ||
	    strlen(def->label) >= EX_NAME_SIZE) {
		(void)ex_fail(error, "a graph needs a short label and 1 to 65535 nodes");
		return NULL;
	}
	struct ex_graph *graph = calloc(1, sizeof *graph + def->node_count * sizeof *graph->nodes);
	if (!graph) {
		(void)ex_fail(error, "out of memory");
		return NULL;
	}
	graph->label = def->label;
	graph->peer = def->peer;
	graph->device = device;
	pthread_mutex_init(&graph->lock, NULL);
	for (uint32_t i = 0; i < def->node_count; i++) {
		if (!add_node(graph, &def->nodes[i], error)) {
			ex_graph_free(graph);
			return NULL;
		}
	}
	return graph;
}

void ex_graph_free(struct ex_graph *graph)
{
	if (!graph)
		return;
	gt_rt_graph_free(graph->trace);
	pthread_mutex_destroy(&graph->lock);
	free(graph);
}

static bool is_transfer(const struct ex_kernel *kernel)
{
	return kernel->action == GT_RT_SEND || kernel->action == GT_RT_RECEIVE;
}

static bool inputs_fit_kernel(const struct ex_graph *graph, const struct ex_node *node)
{
	for (uint32_t i = 0; i < EX_MAX_INPUTS; i++) {
		bool is_data = i < node->data_input_count;
		if (is_data != (node->kernel->inputs[i] != EX_NONE))
			return false;
		const struct ex_edge *edge = &node->inputs[i];
		if (is_data &&
		    (uint32_t)edge->port >= graph->nodes[edge->from].kernel->output_count)
			return false;
	}
	// A Merge does not wait for all its inputs, so it could not honour a control input.
	return node->kernel->action != GT_RT_MERGE || node->input_count == node->data_input_count;
}

static bool bind_node(const struct ex_graph *graph, struct ex_node *node, struct ex_error *error)
{
	const struct ex_node_def *def = &node->def;
	node->kernel = ex_registry_find(&graph->device->registry, def->op, def->type);
	if (!node->kernel) {
		ex_error_set(error, GT_RT_ERROR_NO_KERNEL, def->name,
			     "No kernel is registered for op '%s' with T=%s, which node %s needs",
			     def->op, ex_type_name(def->type), def->name);
		struct gt_rt_error report = ex_error_describe(error);
		gt_rt_report_error(&report);
		return false;
	}
	if (!inputs_fit_kernel(graph, node))
		return ex_fail(error, "the inputs of %s do not fit %s", def->name, def->op);
	if (is_transfer(node->kernel) &&
	    (!graph->peer || !def->channel || strlen(def->channel) >= EX_NAME_SIZE))
		return ex_fail(error, "%s needs a peer and a short channel name", def->name);
	if (node->kernel->resource == EX_NO_RESOURCE)
		return true;
	if (def->resource)
		node->resource = ex_resources_find(graph->device->resources, def->resource,
						   node->kernel->resource);
	return node->resource || ex_fail(error, "%s names no resource for %s", def->name, def->op);
}

/** What a gt_rt_node points to. */
struct node_details {
	struct gt_rt_input inputs[EX_MAX_INPUTS];
	struct gt_rt_attribute type;
};

static struct gt_rt_node describe_node(const struct ex_graph *graph, const struct ex_node *node,
				       struct node_details *details)
{
	for (uint32_t i = 0; i < node->input_count; i++)
		details->inputs[i] =
			(struct gt_rt_input){ node->inputs[i].from, node->inputs[i].port };
	details->type = (struct gt_rt_attribute){ "T", ex_type_name(node->def.type) };
	struct gt_rt_node description = {
		.name = node->def.name,
		.op = node->def.op,
		.kernel = node->kernel->name,
		.action = node->kernel->action,
		.inputs = details->inputs,
		.input_count = node->input_count,
		.attributes = &details->type,
		.attribute_count = node->def.type != EX_NONE,
	};
	if (node->resource && node->kernel->resource != EX_VARIABLE) {
		description.resource = node->def.resource;
		description.resource_kind = ex_resource_describe_kind(node->kernel->resource);
	}
	if (is_transfer(node->kernel)) {
		description.channel = node->def.channel;
		description.peer = graph->peer;
	}
	return description;
}

// Without memory for the description the graph still runs: graphtop accepts a NULL handle.
static struct gt_rt_graph *describe(const struct ex_graph *graph)
{
	struct gt_rt_node *nodes = calloc(graph->node_count, sizeof *nodes);
	struct node_details *details = calloc(graph->node_count, sizeof *details);
	struct gt_rt_graph *trace = NULL;
	ex_registry_report(&graph->device->registry);
	if (nodes && details) {
		for (uint32_t i = 0; i < graph->node_count; i++)
			nodes[i] = describe_node(graph, &graph->nodes[i], &details[i]);
		trace = gt_rt_graph_new(&(struct gt_rt_graph_opts){
			.size = sizeof(struct gt_rt_graph_opts),
			.node_size = sizeof *nodes,
			.nodes = nodes,
			.node_count = graph->node_count,
			.label = graph->label,
			.device = graph->device->name,
			.pool = graph->device->pool_name,
		});
	} else {
		gt_rt_add_gap(graph->label, "there was no memory to describe the graph", NULL);
	}
	free(details);
	free(nodes);
	return trace;
}

static bool bind_nodes(struct ex_graph *graph, struct ex_error *error)
{
	for (uint32_t i = 0; i < graph->node_count; i++) {
		if (!bind_node(graph, &graph->nodes[i], error))
			return false;
	}
	return true;
}

bool ex_graph_prepare(struct ex_graph *graph, struct ex_error *error)
{
	pthread_mutex_lock(&graph->lock);
	if (!graph->prepared && bind_nodes(graph, error)) {
		graph->trace = describe(graph);
		graph->prepared = true;
	}
	bool prepared = graph->prepared;
	pthread_mutex_unlock(&graph->lock);
	return prepared;
}
