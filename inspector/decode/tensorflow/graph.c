/*
 * An executor's graph, from its GraphView: {node count, offsets, space}. Edges are taken from the
 * NodeItems because the inputs in a NodeDef go stale when the optimiser rewires the graph.
 */
#include "common/text.h"
#include "inspector/decode/tensorflow/decoder.h"

#define EXECUTOR_REACH (48 * GT_WORD)
#define NO_ITEM UINT32_MAX
enum {
	KERNEL_FIELD = GT_WORD,
	MOST_EDGES = 8 * GT_MAX_GRAPH_NODES
};

struct item {
	uint64_t address;
	int64_t node; /**< Its index in the step, or GT_ABSENT. */
};

/* A NodeItem has these two groups of counts, perhaps with padding between, and then its edges. */
struct ports {
	int32_t inputs, outputs, input_start;
};

struct counts {
	int32_t edges, control_edges;
};

struct edge {
	int32_t destination;
	uint32_t output;
	int32_t input; /**< Negative for a control edge in 1.x, which has no separate list. */
};

struct link {
	uint32_t source, destination;
	int32_t input;
};

bool gt_tf_add_node(struct gt_tf_decoder *decoder, struct gt_tf_run *run, uint64_t kernel)
{
	struct gt_node_def def;
	if (!gt_kernel_node_def(decoder->peek, &decoder->kernel_layout, kernel, &def) ||
	    GT_MATCHES(def.name.text, "_SOURCE", "_SINK"))
		return false;
	struct gt_node *node = gt_step_add_node(run->step);
	node->name = g_strdup(def.name.text);
	node->op = g_strdup(def.op.text);
	g_array_append_val(run->kernels, kernel);
	return true;
}

static GArray *read_items(struct gt_tf_decoder *decoder, uint64_t view)
{
	int32_t count = gt_peek_int(decoder->peek, view);
	uint64_t offsets = gt_tf_word(decoder, view + GT_WORD);
	uint64_t space = gt_tf_word(decoder, view + 2 * GT_WORD);
	// Node 0 is the source, whose item comes first.
	if (count < 2 || count > GT_MAX_GRAPH_NODES || gt_peek_int(decoder->peek, offsets) != 0 ||
	    !gt_target_mapping(decoder->target, offsets) ||
	    gt_tf_kind_of(decoder, gt_tf_word(decoder, space + KERNEL_FIELD)) != GT_TF_KERNEL)
		return NULL;
	GArray *items = g_array_sized_new(FALSE, FALSE, sizeof(struct item), (unsigned)count);
	for (uint64_t id = 0; id < (uint64_t)count; id++) {
		uint32_t offset =
			(uint32_t)gt_peek_int(decoder->peek, offsets + id * sizeof offset);
		struct item item = { offset == NO_ITEM ? 0 : space + offset, GT_ABSENT };
		g_array_append_val(items, item);
	}
	return items;
}

struct item_layout {
	uint64_t ports, counts, edges;
	bool inputs_are_global; /**< 2.x numbers the inputs of all nodes in one sequence. */
};

static bool add_link(const GArray *items, GArray *links, struct link link)
{
	g_array_append_val(links, link);
	// Nothing leads to the source, so zeroed memory is refused at once.
	return link.destination > 0 && link.destination < items->len && links->len <= MOST_EDGES &&
	       g_array_index(items, struct item, link.destination).address;
}

static bool read_edges(const struct gt_peek *peek, const GArray *items, unsigned id,
		       struct item_layout layout, GArray *links, int64_t *unfed_inputs)
{
	uint64_t item = g_array_index(items, struct item, id).address, at = item + layout.edges;
	int32_t inputs = gt_peek_int(peek, item + layout.ports);
	struct counts counts;
	if (!gt_peek_bytes(peek, item + layout.counts, &counts, sizeof counts) || inputs < 0 ||
	    counts.edges < 0 || counts.control_edges < 0)
		return false;
	*unfed_inputs += inputs;
	for (int32_t i = 0; i < counts.edges; i++, at += sizeof(struct edge)) {
		struct edge edge;
		struct ports fed;
		if (!gt_peek_bytes(peek, at, &edge, sizeof edge) ||
		    !add_link(items, links,
			      (struct link){ id, (uint32_t)edge.destination, edge.input }) ||
		    !gt_peek_bytes(peek,
				   g_array_index(items, struct item, edge.destination).address +
					   layout.ports,
				   &fed, sizeof fed))
			return false;
		int64_t slot =
			(int64_t)edge.input - (layout.inputs_are_global ? fed.input_start : 0);
		if (slot >= fed.inputs || slot < -1)
			return false;
		*unfed_inputs -= slot >= 0;
	}
	for (int32_t i = 0; i < counts.control_edges; i++, at += sizeof(int32_t))
		if (!add_link(items, links,
			      (struct link){ id, (uint32_t)gt_peek_int(peek, at), -1 }))
			return false;
	return true;
}

/* A layout is right if its edges feed exactly the inputs that the nodes declare. */
static bool read_links(const struct gt_peek *peek, const GArray *items, struct item_layout layout,
		       GArray *links)
{
	int64_t unfed_inputs = 0;
	g_array_set_size(links, 0);
	for (unsigned id = 0; id < items->len; id++)
		if (g_array_index(items, struct item, id).address &&
		    !read_edges(peek, items, id, layout, links, &unfed_inputs))
			return false;
	return unfed_inputs == 0 && links->len > 0;
}

static bool find_edges(const struct gt_peek *peek, const GArray *items, struct item_layout layout,
		       GArray *links)
{
	uint64_t first = (layout.counts + sizeof(struct counts) + GT_WORD - 1) & ~(GT_WORD - 1);
	for (layout.edges = first; layout.edges <= 12 * GT_WORD; layout.edges += GT_WORD)
		for (int global = 0; global <= 1; global++) {
			layout.inputs_are_global = global;
			if (read_links(peek, items, layout, links))
				return true;
		}
	return false;
}

static bool find_links(const struct gt_peek *peek, const GArray *items, GArray *links)
{
	for (uint64_t padding = 0; padding <= 4; padding += 4)
		for (uint64_t ports = 2 * GT_WORD; ports <= 5 * GT_WORD; ports += 4) {
			struct item_layout layout = {
				.ports = ports, .counts = ports + sizeof(struct ports) + padding
			};
			if (find_edges(peek, items, layout, links))
				return true;
		}
	return false;
}

static int compare_inputs(const void *a, const void *b)
{
	// As unsigned numbers, control edges come last.
	uint32_t left = (uint32_t)((const struct link *)a)->input;
	uint32_t right = (uint32_t)((const struct link *)b)->input;
	return (left > right) - (left < right);
}

static bool read_view(struct gt_tf_decoder *decoder, GArray *items, struct gt_tf_run *run)
{
	for (unsigned id = 0; id < items->len; id++) {
		struct item *item = &g_array_index(items, struct item, id);
		uint64_t kernel = gt_tf_word(decoder, item->address + KERNEL_FIELD);
		if (gt_tf_kind_of(decoder, kernel) == GT_TF_KERNEL &&
		    gt_tf_add_node(decoder, run, kernel))
			item->node = run->step->nodes->len - 1;
	}
	g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(struct link));
	if (!find_links(decoder->peek, items, links))
		return false;
	g_array_sort(links, compare_inputs);
	for (unsigned i = 0; i < links->len; i++) {
		const struct link *link = &g_array_index(links, struct link, i);
		int64_t source = g_array_index(items, struct item, link->source).node;
		struct gt_node *node =
			gt_at(run->step->nodes,
			      g_array_index(items, struct item, link->destination).node);
		if (node && source != GT_ABSENT)
			gt_number_add(node->inputs, source);
	}
	return true;
}

bool gt_tf_read_graph(struct gt_tf_decoder *decoder, uint64_t executor, struct gt_tf_run *run)
{
	for (uint64_t view = executor + GT_WORD; view < executor + EXECUTOR_REACH;
	     view += GT_WORD) {
		g_autoptr(GArray) items = read_items(decoder, view);
		if (items)
			return read_view(decoder, items, run);
	}
	return false;
}
