/* What TensorFlow's ops mean for waiting, in the runtime-neutral terms of the snapshot. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "inspector/decode/tensorflow/decoder.h"
#include "inspector/model/flow.h"

enum {
	LONGEST_ATTRIBUTE = 200,
	MOST_HANDLE_HOPS = 64
};

static const struct gt_tf_op ops[] = {
	{ "QueueDequeue*", GT_ACTION_TAKE, GT_RESOURCE_QUEUE },
	{ "QueueEnqueue*", GT_ACTION_GIVE, GT_RESOURCE_QUEUE },
	{ "*AccumulatorTakeGradient", GT_ACTION_TAKE, GT_RESOURCE_ACCUMULATOR },
	{ "*AccumulatorApplyGradient", GT_ACTION_GIVE, GT_RESOURCE_ACCUMULATOR },
	{ "BarrierTakeMany", GT_ACTION_TAKE, GT_RESOURCE_BARRIER },
	{ "BarrierInsertMany", GT_ACTION_GIVE, GT_RESOURCE_BARRIER },
	{ "*Unstage", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "*MapUnstageNoKey", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "*MapPeek", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "StagePeek", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "Stage", GT_ACTION_GIVE, GT_RESOURCE_STAGING_AREA },
	{ "*MapStage", GT_ACTION_GIVE, GT_RESOURCE_STAGING_AREA },
	{ "MutexLock", GT_ACTION_LOCK, GT_RESOURCE_MUTEX },
	{ "ConsumeMutexLock", GT_ACTION_UNLOCK, GT_RESOURCE_MUTEX },
	{ "_*Send", .action = GT_ACTION_SEND },
	{ "_*Recv", .action = GT_ACTION_RECEIVE },
	{ "*PartitionedCall", .action = GT_ACTION_CALL },
	{ "*While", .action = GT_ACTION_CALL },
	{ "*If", .action = GT_ACTION_CALL },
	{ "*Case", .action = GT_ACTION_CALL },
	{ "RemoteCall", .action = GT_ACTION_CALL },
	{ "*IteratorGetNext*", .action = GT_ACTION_ITERATE },
	{ "ReduceDataset", .action = GT_ACTION_ITERATE },
	{ "DatasetToSingleElement", .action = GT_ACTION_ITERATE },
	{ "Collective*", .action = GT_ACTION_COLLECTIVE },
	{ "LoopCond", .action = GT_ACTION_LOOP_TEST },
	{ "*", .action = GT_ACTION_COMPUTE },
};

const struct gt_tf_op *gt_tf_op_of(const char *op)
{
	size_t i = 0;
	while (i + 1 < G_N_ELEMENTS(ops) && !GT_MATCHES(op, ops[i].pattern))
		i++;
	return &ops[i];
}

struct explainer {
	struct gt_tf_decoder *decoder;
	struct gt_tf_run *run;
};

static void add_attribute(const char *name, const char *value, void *node)
{
	// Longer strings are serialised data rather than names.
	if (strlen(value) > LONGEST_ATTRIBUTE)
		return;
	struct gt_attribute *attribute = gt_node_add_attribute(node);
	attribute->name = g_strdup(name);
	attribute->value = g_strdup(value);
}

static int compare_attributes(const void *a, const void *b)
{
	return strcmp((*(struct gt_attribute *const *)a)->name,
		      (*(struct gt_attribute *const *)b)->name);
}

static struct gt_node *with_attributes(const struct explainer *explainer, int64_t index)
{
	struct gt_tf_decoder *decoder = explainer->decoder;
	struct gt_node *node = explainer->run->step->nodes->pdata[index];
	struct gt_node_def def;
	if (!node->attributes->len &&
	    gt_kernel_node_def(decoder->peek, &decoder->kernel_layout,
			       gt_tf_address_at(explainer->run->kernels, (unsigned)index), &def))
		gt_kernel_attributes(decoder->peek, &decoder->kernel_layout, def.address,
				     add_attribute, node);
	g_ptr_array_sort(node->attributes, compare_attributes);
	return node;
}

static int64_t integer_attribute(const struct gt_node *node, const char *name)
{
	const char *text = gt_node_attribute(node, name);
	return text ? strtoll(text, NULL, 10) : GT_ABSENT;
}

/* A resource goes by its shared name, which many nodes may use, or else by its creator's. */
static char *resource_of(const struct explainer *explainer, int64_t index)
{
	for (int hop = 0; hop < MOST_HANDLE_HOPS && index != GT_ABSENT; hop++) {
		const struct gt_node *node = with_attributes(explainer, index);
		const char *shared = gt_node_attribute(node, "shared_name");
		if (shared && *shared)
			return g_strdup(shared);
		if (g_str_equal(node->op, "_Arg"))
			return gt_tf_argument_resource(explainer->decoder, explainer->run,
						       (uint64_t)integer_attribute(node, "index"));
		if (gt_tf_op_of(node->op)->resource == GT_RESOURCE_STAGING_AREA ||
		    GT_MATCHES(node->op, "*Queue", "*QueueV2", "*Accumulator", "Barrier",
			       "MutexV2"))
			return g_strdup(node->name);
		if (hop > 0 && !GT_MATCHES(node->op, "*Identity", "*Enter", "*Switch", "MutexLock"))
			break;
		index = gt_number_at(node->inputs, 0);
	}
	return NULL;
}

static void explain_transfer(struct gt_node *node)
{
	const char *sender = gt_node_attribute(node, "send_device");
	const char *receiver = gt_node_attribute(node, "recv_device");
	const char *incarnation = gt_node_attribute(node, "send_device_incarnation");
	node->channel = g_strdup(gt_node_attribute(node, "tensor_name"));
	node->peer = gt_tf_task_of_device(node->action == GT_ACTION_SEND ? receiver : sender);
	if (node->state == GT_NODE_RUNNING && sender && receiver && incarnation && node->channel)
		node->key = g_strdup_printf("%s;%016" PRIx64 ";%s;%s", sender,
					    (uint64_t)strtoll(incarnation, NULL, 10), receiver,
					    node->channel);
}

static bool stays_in_loop(const struct gt_node *node)
{
	return !GT_MATCHES(node->op, "*Enter", "*Exit");
}

static void mark_loops(const struct explainer *explainer)
{
	const struct gt_step *step = explainer->run->step;
	g_autoptr(GHashTable) entrances = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								(GDestroyNotify)g_ptr_array_unref);
	for (unsigned i = 0; i < step->nodes->len; i++) {
		struct gt_node *node = step->nodes->pdata[i];
		const char *frame =
			GT_MATCHES(node->op, "Enter", "RefEnter")
				? gt_node_attribute(with_attributes(explainer, i), "frame_name")
				: NULL;
		if (frame && !g_hash_table_contains(entrances, frame))
			g_hash_table_insert(entrances, g_strdup(frame), g_ptr_array_new());
		if (frame)
			g_ptr_array_add(g_hash_table_lookup(entrances, frame), node);
	}
	GHashTableIter iterator;
	void *frame, *nodes;
	g_hash_table_iter_init(&iterator, entrances);
	while (g_hash_table_iter_next(&iterator, &frame, &nodes)) {
		size_t suffix =
			g_str_has_suffix(frame, "/while_context") ? strlen("/while_context") : 0;
		g_autoptr(GPtrArray) body =
			gt_step_reach(step, nodes, GT_DOWNSTREAM, stays_in_loop);
		gt_each(struct gt_node, node, body)
			if (!node->loop)
				node->loop = g_strndup(frame, strlen(frame) - suffix);
	}
}

/* The first collectives have their keys as attributes, the V2 ones as inputs. */
static void explain_collective(struct gt_tf_decoder *decoder, const struct gt_tf_flight *flight,
			       struct gt_node *node)
{
	if (g_str_has_suffix(node->op, "V2")) {
		uint64_t first = g_str_has_suffix(node->op, "RecvV2") ? 0 : 1;
		node->group_size = gt_tf_input_integer(decoder, flight, first);
		node->group = gt_tf_input_integer(decoder, flight, first + 1);
		node->instance = gt_tf_input_integer(decoder, flight, first + 2);
	} else {
		node->group_size = integer_attribute(node, "group_size");
		node->group = integer_attribute(node, "group_key");
		node->instance = integer_attribute(node, "instance_key");
	}
}

static bool uses_resource(enum gt_action action)
{
	return action == GT_ACTION_TAKE || action == GT_ACTION_GIVE || action == GT_ACTION_LOCK ||
	       action == GT_ACTION_UNLOCK;
}

static void explain_flight(const struct explainer *explainer, const struct gt_tf_flight *flight)
{
	struct gt_tf_decoder *decoder = explainer->decoder;
	struct gt_node *node = with_attributes(explainer, flight->node);
	if (!node->kernel)
		node->kernel = gt_tf_class_name(
			decoder, gt_tf_address_at(explainer->run->kernels, flight->node));
	if (node->action == GT_ACTION_COLLECTIVE)
		explain_collective(decoder, flight, node);
	if (uses_resource(node->action) && !node->resource)
		node->resource = gt_tf_input_resource(decoder, flight);
	if (g_str_has_suffix(node->op, "While") && !node->loop)
		node->loop = g_strdup(node->name);
}

void gt_tf_explain_nodes(struct gt_tf_decoder *decoder, struct gt_tf_run *run)
{
	struct explainer explainer = { decoder, run };
	for (unsigned i = 0; i < run->step->nodes->len; i++) {
		struct gt_node *node = run->step->nodes->pdata[i];
		node->action = gt_tf_op_of(node->op)->action;
		if (uses_resource(node->action))
			node->resource = resource_of(&explainer, i);
		else if (node->action == GT_ACTION_SEND || node->action == GT_ACTION_RECEIVE)
			explain_transfer(with_attributes(&explainer, i));
	}
	mark_loops(&explainer);
	gt_each(struct gt_tf_flight, flight, run->flights)
		explain_flight(&explainer, flight);
	gt_each(struct gt_node, node, run->step->nodes)
		if (node->state != GT_NODE_RUNNING)
			g_ptr_array_set_size(node->attributes, 0);
}
