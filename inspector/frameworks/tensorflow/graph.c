/* Turn a graph into the nodes of a step, and add details to those that are running. */
#include <inttypes.h>
#include <stdlib.h>

#include "inspector/frameworks/tensorflow/decoder.h"

#define COMMUNICATOR_REACH (16 * GT_WORD)

static void add_nodes(struct gt_tf_decoder *decoder, struct gt_tf_run *run)
{
	for (uint32_t i = 0; i < run->graph.node_count; i++) {
		const struct gt_tf_node *from = &run->graph.nodes[i];
		struct gt_node *node = gt_step_add_node(run->step);
		node->name = g_strdup(from->name);
		node->op = g_strdup(from->op);
		node->action = from->meaning->action;
		node->channel = g_strdup(from->channel);
		node->peer = g_strdup(from->peer);
		node->loop = g_strdup(from->loop);
		node->resource =
			from->resource_argument
				? gt_tf_argument_resource(
					  decoder, run, strtoull(from->resource_argument, NULL, 10))
				: g_strdup(from->resource);
		for (uint32_t slot = 0; slot < from->input_count; slot++)
			gt_number_add(node->inputs, from->inputs[slot].node);
	}
}

bool gt_tf_read_graph(struct gt_tf_decoder *decoder, struct gt_tf_run *run,
		      bool (*read)(struct gt_tf_graph *, uint64_t), uint64_t object)
{
	run->graph = (struct gt_tf_graph){ decoder->peek, .layout = &decoder->kernel_layout };
	bool is_read = read(&run->graph, object);
	run->graph.node_count = is_read ? run->graph.node_count : 0;
	add_nodes(decoder, run);
	return is_read;
}

void gt_tf_detail_node(struct gt_tf_decoder *decoder, struct gt_tf_run *run, unsigned index)
{
	struct gt_tf_node *from = &run->graph.nodes[index];
	struct gt_node *node = run->step->nodes->pdata[index];
	if (!node->kernel)
		node->kernel = gt_class_name_of(decoder->classes, from->kernel);
	gt_tf_node_read_attributes(&run->graph, from);
	for (uint32_t i = node->attributes->len; i < from->attribute_count; i++) {
		struct gt_attribute *attribute = gt_node_add_attribute(node);
		attribute->name = g_strdup(from->attributes[i].name);
		attribute->value = g_strdup(from->attributes[i].value);
	}
}

static int64_t integer_attribute(const struct gt_node *node, const char *name)
{
	const char *text = gt_node_attribute(node, name);
	return text ? strtoll(text, NULL, 10) : GT_ABSENT;
}

static char *rendezvous_key(const struct gt_node *node)
{
	const char *sender = gt_node_attribute(node, "send_device");
	const char *receiver = gt_node_attribute(node, "recv_device");
	if (!sender || !receiver || !node->channel ||
	    !gt_node_attribute(node, "send_device_incarnation"))
		return NULL;
	return g_strdup_printf("%s;%016" PRIx64 ";%s;%s", sender,
			       (uint64_t)integer_attribute(node, "send_device_incarnation"),
			       receiver, node->channel);
}

/*
 * A communicator has {group key, rank, group size, a hint, a timeout, the next instance key}. Its
 * handle is named after the first two.
 */
static void read_communicator(const struct gt_tf_decoder *decoder, uint64_t communicator,
			      const char *handle, struct gt_node *node)
{
	struct gt_string hint;
	for (uint64_t at = communicator + 4 * GT_WORD; at < communicator + COMMUNICATOR_REACH;
	     at += GT_WORD) {
		int32_t keys[3];
		if (!gt_string_read(decoder->peek, at, &hint) ||
		    !gt_peek_bytes(decoder->peek, at - 2 * GT_WORD, keys, sizeof keys))
			continue;
		g_autofree char *name = g_strdup_printf("%d:r%04d", keys[0], keys[1]);
		if (g_strcmp0(name, handle) != 0)
			continue;
		node->group = keys[0];
		node->group_size = keys[2];
		node->instance =
			gt_peek_int(decoder->peek, at + hint.footprint + sizeof(float)) - 1;
		return;
	}
}

/* The first collectives have their keys as attributes, V2 as inputs, and V3 in a communicator. */
static void explain_collective(struct gt_tf_decoder *decoder,
			       const struct gt_tf_running_kernel *kernel, struct gt_node *node)
{
	if (g_str_has_suffix(node->op, "V2")) {
		uint64_t first = g_str_has_suffix(node->op, "RecvV2") ? 0 : 1;
		node->group_size = gt_tf_input_integer(decoder, kernel, first);
		node->group = gt_tf_input_integer(decoder, kernel, first + 1);
		node->instance = gt_tf_input_integer(decoder, kernel, first + 2);
	} else if (g_str_has_suffix(node->op, "V3")) {
		g_autofree char *handle = gt_tf_input_resource(decoder, kernel, 1);
		const GArray *all = decoder->objects[GT_TF_COMMUNICATOR];
		for (unsigned i = 0; i < all->len; i++)
			read_communicator(decoder, gt_tf_address_at(all, i), handle, node);
	} else if (g_str_equal(node->op, "CollectiveInitializeCommunicator")) {
		node->group = gt_tf_input_integer(decoder, kernel, 0);
		node->group_size = gt_tf_input_integer(decoder, kernel, 2);
	} else {
		node->group_size = integer_attribute(node, "group_size");
		node->group = integer_attribute(node, "group_key");
		node->instance = integer_attribute(node, "instance_key");
	}
}

void gt_tf_detail_running_kernel(struct gt_tf_decoder *decoder,
				 const struct gt_tf_running_kernel *kernel)
{
	struct gt_node *node = gt_tf_running_node(kernel);
	gt_tf_detail_node(decoder, kernel->run, kernel->node);
	if (!node->key)
		node->key = rendezvous_key(node);
	if (node->action == GT_ACTION_COLLECTIVE)
		explain_collective(decoder, kernel, node);
	if (gt_action_uses_resource(node->action) && !node->resource)
		node->resource = gt_tf_input_resource(decoder, kernel, 0);
	if (g_str_has_suffix(node->op, "While") && !node->loop)
		node->loop = g_strdup(node->name);
}
