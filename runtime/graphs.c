/* Graphs and resources never change, so each is stored as the JSON that will be sent. */
#include "runtime/graphs.h"

#include "common/freestanding/limits.h"
#include "runtime/start.h"
#include "runtime/threads.h"

#define NAME_OF(names, value)                                                                      \
	((names)[(size_t)(value) < sizeof(names) / sizeof *(names) ? (value) : 0])

static const char *const action_names[] = { "compute", "take",	     "give",	  "lock",
					    "unlock",  "send",	     "receive",	  "call",
					    "iterate", "collective", "loop_test", "switch",
					    "merge",   "output" };
static const char *const resource_kind_names[] = { "queue", "accumulator", "barrier",
						   "staging_area", "mutex" };

static const char *or_unnamed(const char *name)
{
	return name && *name ? name : "unnamed";
}

static void describe_inputs(struct gt_outbuf *out, const struct gt_rt_node *node)
{
	if (!node->inputs || !node->input_count)
		return;
	gt_outbuf_key(out, "inputs");
	for (uint32_t i = 0; i < node->input_count; i++) {
		gt_outbuf_raw(out, i ? "," : "[");
		gt_outbuf_digits(out, node->inputs[i].node, 10);
	}
	gt_outbuf_raw(out, "]");
	gt_outbuf_key(out, "ports");
	for (uint32_t i = 0; i < node->input_count; i++) {
		gt_outbuf_raw(out, i ? "," : "[");
		if (node->inputs[i].port < 0)
			gt_outbuf_raw(out, "-1");
		else
			gt_outbuf_digits(out, (uint64_t)node->inputs[i].port, 10);
	}
	gt_outbuf_raw(out, "]");
}

static void describe_node(struct gt_outbuf *out, const struct gt_rt_node *node)
{
	gt_outbuf_text(out, "name", or_unnamed(node->name));
	gt_outbuf_text(out, "op", or_unnamed(node->op));
	describe_inputs(out, node);
	if (node->action != GT_RT_COMPUTE)
		gt_outbuf_text(out, "action", NAME_OF(action_names, node->action));
	gt_outbuf_flag(out, "silent", node->flags & GT_RT_SILENT);
	gt_outbuf_flag(out, "fetched", node->flags & GT_RT_FETCHED);
	gt_outbuf_text(out, "resource", node->resource);
	gt_outbuf_text(out, "channel", node->channel);
	gt_outbuf_text(out, "peer", node->peer);
	gt_outbuf_text(out, "loop", node->loop);
}

void gt_slot_describe_attributes(struct gt_outbuf *out, const struct gt_rt_attribute *attributes,
				 uint32_t count)
{
	if (!attributes || !count)
		return;
	gt_outbuf_key(out, "attributes");
	for (uint32_t i = 0; i < count && i < GT_MAX_MAP_ENTRIES; i++) {
		gt_outbuf_raw(out, i ? ",{\"name\":" : "[{\"name\":");
		gt_outbuf_string(out, or_unnamed(attributes[i].name), GT_MAX_NAME_BYTES - 1);
		gt_outbuf_key(out, "value");
		gt_outbuf_string(out, attributes[i].value ? attributes[i].value : "",
				 GT_MAX_NAME_BYTES - 1);
		gt_outbuf_raw(out, "}");
	}
	gt_outbuf_raw(out, "]");
}

static void describe_details(struct gt_outbuf *out, const struct gt_rt_node *node)
{
	gt_outbuf_text(out, "kernel", node->kernel);
	if (node->group_size) {
		gt_outbuf_number(out, "group", node->group);
		gt_outbuf_number(out, "group_size", node->group_size);
		gt_outbuf_number(out, "instance", node->instance);
	}
	gt_slot_describe_attributes(out, node->attributes, node->attribute_count);
}

static void describe_use(struct gt_outbuf *out, const struct gt_rt_node *node)
{
	if (!node->resource || !*node->resource)
		return;
	gt_outbuf_text(out, "kind", NAME_OF(resource_kind_names, node->resource_kind));
	gt_outbuf_text(out, "name", node->resource);
	if (node->action == GT_RT_GIVE || node->action == GT_RT_TAKE)
		gt_outbuf_text(out, node->action == GT_RT_GIVE ? "giver" : "taker", node->name);
}

static void classify(struct gt_slot_node *slot, const struct gt_rt_node *node, uint32_t node_count)
{
	uint32_t flags = node->flags & GT_RT_SILENT ? GT_SLOT_NODE_IS_SILENT : 0;
	if (node->action == GT_RT_SWITCH || node->action == GT_RT_RECEIVE)
		flags |= GT_SLOT_NODE_BRANCHES;
	if (!flags && (node->action == GT_RT_OUTPUT || node->flags & GT_RT_FETCHED))
		flags |= GT_SLOT_NODE_IS_OUTPUT;
	if (node->action == GT_RT_SEND && node->input_count && node->inputs &&
	    node->inputs->node < node_count && node->inputs->port >= 0 && !node->loop) {
		flags |= GT_SLOT_NODE_IS_SEND;
		SET(slot->input, node->inputs->node);
		SET(slot->input_port, (uint32_t)node->inputs->port);
	}
	SET(slot->flags, flags);
}

/* Make @p text cover what was written since @p start. Returns where the next text starts. */
static size_t close_text(struct gt_slot_text *text, const struct gt_outbuf *out, size_t start)
{
	SET(text->start, (uint32_t)start);
	SET(text->length, (uint32_t)(out->length - start));
	return out->length;
}

/* Write the JSON of the graph and its nodes. With a NULL @p graph, only measure its length. */
static void describe_graph(struct gt_outbuf *out, const struct gt_rt_graph_opts *opts,
			   struct gt_slot_graph *graph)
{
	struct gt_slot_node scratch;
	size_t start = out->length;
	gt_outbuf_text(out, "label", opts->label);
	gt_outbuf_text(out, "device", opts->device);
	gt_outbuf_text(out, "pool", opts->pool);
	gt_outbuf_hex(out, "pool_id", gt_slot_pool_id(opts->pool));
	start = close_text(graph ? &graph->text : &scratch.text, out, start);
	for (uint32_t i = 0; i < opts->node_count; i++) {
		struct gt_slot_node *slot = graph ? &graph->nodes[i] : &scratch;
		struct gt_rt_node node;
		gt_copy_versioned(&node, sizeof node,
				  (const char *)opts->nodes + i * opts->node_size, opts->node_size);
		describe_node(out, &node);
		start = close_text(&slot->text, out, start);
		describe_details(out, &node);
		start = close_text(&slot->details, out, start);
		describe_use(out, &node);
		start = close_text(&slot->use, out, start);
		classify(slot, &node, opts->node_count);
		if (graph && GET(graph->first_exit) == i &&
		    !(GET(slot->flags) & (GT_SLOT_NODE_IS_OUTPUT | GT_SLOT_NODE_IS_SEND)))
			SET(graph->first_exit, i + 1);
		if (graph && node.loop)
			SET(graph->has_loops, true);
	}
}

struct gt_rt_graph *gt_rt_graph_new(const struct gt_rt_graph_opts *opts)
{
	struct gt_rt_graph_opts options;
	if (!opts || !gt_slots_start())
		return NULL;
	gt_copy_versioned(&options, sizeof options, opts, opts->size);
	if (options.node_count > GT_MAX_GRAPH_NODES || (options.node_count && !options.nodes)) {
		ADD(GET(gt_slots_self)->dropped, 1);
		return NULL;
	}
	size_t fixed =
		sizeof(struct gt_slot_graph) + options.node_count * sizeof(struct gt_slot_node);
	struct gt_outbuf out = { .length = fixed };
	describe_graph(&out, &options, NULL);
	struct gt_slot_graph *graph = gt_slot_allocate(out.length);
	if (!graph)
		return NULL;
	gt_slot_zero(&graph->slot + 1, fixed - sizeof graph->slot);
	describe_graph(&(struct gt_outbuf){ (char *)graph, out.length, fixed }, &options, graph);
	SET(graph->number, ADD(GET(gt_slots_self)->graphs, 1));
	SET(graph->references, 1);
	SET(graph->node_count, options.node_count);
	gt_slot_publish(&graph->slot, GT_SLOT_GRAPH);
	return (void *)graph;
}

void gt_slot_graph_release(struct gt_slot_graph *graph)
{
	if (__atomic_sub_fetch(&graph->references, 1, __ATOMIC_ACQ_REL) == 0)
		gt_slot_free(&graph->slot);
}

void gt_slot_step_release(struct gt_slot_step *step)
{
	struct gt_slot_graph *graph = gt_slot_at(GET(step->graph));
	gt_slot_free(&step->slot);
	gt_slot_graph_release(graph);
}

void gt_rt_graph_free(struct gt_rt_graph *graph)
{
	if (gt_slot_is(graph, GT_SLOT_GRAPH))
		gt_slot_graph_release((void *)graph);
}

struct resource {
	const char *name;
	enum gt_rt_resource_kind kind;
	uint32_t capacity;
};

static void describe_resource(struct gt_outbuf *out, const void *subject)
{
	const struct resource *resource = subject;
	gt_outbuf_text(out, "kind", NAME_OF(resource_kind_names, resource->kind));
	gt_outbuf_text(out, "name", or_unnamed(resource->name));
	if (resource->capacity)
		gt_outbuf_number(out, "capacity", resource->capacity);
}

struct gt_rt_resource *gt_rt_resource_new(const char *name, enum gt_rt_resource_kind kind,
					  uint32_t capacity)
{
	struct resource subject = { name, kind, capacity };
	struct gt_slot_resource *resource =
		gt_slots_start()
			? gt_slot_allocate_with_text(sizeof *resource, describe_resource, &subject)
			: NULL;
	if (resource)
		gt_slot_publish(&resource->slot, GT_SLOT_RESOURCE);
	return (void *)resource;
}

void gt_rt_resource_free(struct gt_rt_resource *resource)
{
	if (gt_slot_is(resource, GT_SLOT_RESOURCE))
		gt_slot_free((void *)resource);
}

void gt_rt_resource_level(struct gt_rt_resource *resource, uint32_t holds)
{
	struct gt_slot_resource *own = (void *)resource;
	if (gt_slot_is(own, GT_SLOT_RESOURCE) && SWAP(own->holds, holds) != holds)
		ADD(own->changes, 1);
}
