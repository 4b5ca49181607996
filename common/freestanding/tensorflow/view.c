#include "common/freestanding/tensorflow/view.h"

#include "common/freestanding/limits.h"
#include "common/freestanding/tensorflow/kernel.h"

#define EXECUTOR_REACH (48 * GT_WORD)
#define NO_ITEM UINT32_MAX
enum {
	KERNEL_FIELD = GT_WORD,
	MOST_EDGES = 8 * GT_MAX_GRAPH_NODES,
	PORT_BITS = 0x7fffffff, /**< The top bit marks the last use of an output. */
};

/* A NodeItem has these two groups of counts, perhaps with padding between, and then its edges. */
struct ports {
	int32_t inputs, outputs, input_start;
};

struct counts {
	int32_t edges, control_edges;
};

struct stored_edge {
	int32_t destination;
	uint32_t output;
	int32_t input; /**< Negative for a control edge in 1.x, which has no separate list. */
};

struct walk {
	const struct gt_tf_view *view;
	struct gt_tf_edge *edges; /**< NULL to count them only. */
	uint32_t count, most;
	int64_t unfed_inputs;
};

static uint64_t item_at(const struct gt_tf_view *view, uint32_t item)
{
	uint32_t offset = NO_ITEM;
	if (item >= view->item_count ||
	    !gt_peek_bytes(view->peek, view->offsets + item * sizeof offset, &offset,
			   sizeof offset))
		return 0;
	return offset == NO_ITEM ? 0 : view->space + offset;
}

uint64_t gt_tf_view_kernel(const struct gt_tf_view *view, uint32_t item)
{
	uint64_t address = item_at(view, item);
	return address ? gt_peek_word(view->peek, address + KERNEL_FIELD) : 0;
}

uint32_t gt_tf_view_first_input(const struct gt_tf_view *view, uint32_t item)
{
	return (uint32_t)gt_peek_int(view->peek, item_at(view, item) + view->ports +
							 offsetof(struct ports, input_start));
}

static bool add_edge(struct walk *walk, struct gt_tf_edge edge)
{
	// No edge leads to item 0, the source. Checking that rejects zeroed memory at once.
	if (edge.destination == 0 || walk->count == walk->most ||
	    !item_at(walk->view, edge.destination))
		return false;
	if (walk->edges)
		walk->edges[walk->count] = edge;
	walk->count++;
	return true;
}

static bool add_data_edge(struct walk *walk, uint32_t source, uint64_t address)
{
	const struct gt_tf_view *view = walk->view;
	struct stored_edge stored;
	struct ports fed;
	if (!gt_peek_bytes(view->peek, address, &stored, sizeof stored) ||
	    !gt_peek_bytes(view->peek, item_at(view, (uint32_t)stored.destination) + view->ports,
			   &fed, sizeof fed))
		return false;
	int64_t slot = (int64_t)stored.input - (view->inputs_are_global ? fed.input_start : 0);
	walk->unfed_inputs -= slot >= 0;
	return slot >= -1 && slot < fed.inputs &&
	       add_edge(walk,
			(struct gt_tf_edge){ source, (uint32_t)stored.destination,
					     slot < 0 ? -1 : (int32_t)(stored.output & PORT_BITS),
					     (int32_t)slot });
}

static bool walk_item(struct walk *walk, uint32_t source, uint64_t item)
{
	const struct gt_tf_view *view = walk->view;
	uint64_t at = item + view->edges;
	int32_t inputs = gt_peek_int(view->peek, item + view->ports);
	struct counts counts;
	if (!gt_peek_bytes(view->peek, item + view->counts, &counts, sizeof counts) || inputs < 0 ||
	    counts.edges < 0 || counts.control_edges < 0)
		return false;
	walk->unfed_inputs += inputs;
	for (int32_t i = 0; i < counts.edges; i++, at += sizeof(struct stored_edge))
		if (!add_data_edge(walk, source, at))
			return false;
	for (int32_t i = 0; i < counts.control_edges; i++, at += sizeof(int32_t))
		if (!add_edge(walk,
			      (struct gt_tf_edge){ source, (uint32_t)gt_peek_int(view->peek, at),
						   -1, -1 }))
			return false;
	return true;
}

/* A layout is right if its edges feed exactly the inputs that the nodes declare. */
static bool walk_items(struct walk *walk)
{
	for (uint32_t source = 0; source < walk->view->item_count; source++) {
		uint64_t item = item_at(walk->view, source);
		if (item && !walk_item(walk, source, item))
			return false;
	}
	return walk->unfed_inputs == 0 && walk->count > 0;
}

bool gt_tf_view_edges(const struct gt_tf_view *view, struct gt_tf_edge *edges)
{
	struct walk walk = { view, edges, .most = view->edge_count };
	return walk_items(&walk) && walk.count == view->edge_count;
}

static bool find_edges(struct gt_tf_view *view)
{
	uint64_t first = (view->counts + sizeof(struct counts) + GT_WORD - 1) & ~(GT_WORD - 1);
	for (view->edges = first; view->edges <= 12 * GT_WORD; view->edges += GT_WORD)
		for (int global = 0; global <= 1; global++) {
			struct walk walk = { view, .most = MOST_EDGES };
			view->inputs_are_global = global;
			if (walk_items(&walk)) {
				view->edge_count = walk.count;
				return true;
			}
		}
	return false;
}

static bool learn_items(struct gt_tf_view *view)
{
	for (uint64_t padding = 0; padding <= 4; padding += 4)
		for (view->ports = 2 * GT_WORD; view->ports <= 5 * GT_WORD; view->ports += 4) {
			view->counts = view->ports + sizeof(struct ports) + padding;
			if (find_edges(view))
				return true;
		}
	return false;
}

bool gt_tf_view_open(const struct gt_peek *peek, uint64_t executor, struct gt_tf_view *ret)
{
	for (uint64_t at = executor + GT_WORD; at < executor + EXECUTOR_REACH; at += GT_WORD) {
		*ret = (struct gt_tf_view){ peek, (uint32_t)gt_peek_int(peek, at),
					    .offsets = gt_peek_word(peek, at + GT_WORD),
					    .space = gt_peek_word(peek, at + 2 * GT_WORD) };
		// Item 0 is the source, which comes first.
		if (ret->item_count >= 2 && ret->item_count <= GT_MAX_GRAPH_NODES && ret->space &&
		    item_at(ret, 0) == ret->space &&
		    gt_tf_is_kernel(peek, gt_tf_view_kernel(ret, 0)))
			return learn_items(ret);
	}
	return false;
}
