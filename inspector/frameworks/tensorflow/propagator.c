/*
 * Reads the executor's own record of the inputs that have arrived, and of how many edges each node
 * still awaits. This does not depend on the allocator. In 2.x the propagator starts with {executor,
 * step id, flag}. For a simple graph both lists follow. For any other graph a mutex and the root
 * frame follow, and the lists are in that frame's one iteration.
 */
#include "inspector/frameworks/tensorflow/decoder.h"

#define PROPAGATOR_HEAD (3 * GT_WORD)
#define FRAME_REACH (48 * GT_WORD)
#define EXECUTOR_REACH (64 * GT_WORD)

enum {
	ENTRY_SIZE = 48, // {tensor or reference, state, attributes}
	ENTRY_STATE = 32,
	LAST_ENTRY_STATE = 3,
	SMALL_COUNT_MASK = 7,
	LARGE_HANDLE_SHIFT = 31,
};

struct record {
	uint64_t inputs, counts;
	uint64_t handles; /**< Where each node's count is; 0 if they are a plain array. */
};

static bool find_simple_record(const struct gt_peek *peek, const struct gt_tf_run *run,
			       struct record *ret)
{
	struct {
		uint64_t inputs, end, capacity, counts;
	} lists;
	if (!gt_peek_bytes(peek, run->propagator + PROPAGATOR_HEAD, &lists, sizeof lists))
		return false;
	*ret = (struct record){ lists.inputs, lists.counts, 0 };
	return lists.inputs < lists.end && lists.end == lists.capacity &&
	       (lists.end - lists.inputs) % ENTRY_SIZE == 0;
}

/* Finds the executor's only vector that has four bytes for each item. */
static uint64_t find_handles(const struct gt_peek *peek, const struct gt_tf_run *run)
{
	uint64_t executor = gt_peek_word(peek, run->propagator);
	for (uint64_t at = executor; at < executor + EXECUTOR_REACH; at += GT_WORD) {
		uint64_t first = gt_peek_word(peek, at), end = gt_peek_word(peek, at + GT_WORD);
		if (end - first == run->graph.item_count * sizeof(uint32_t) &&
		    gt_peek_word(peek, at + 2 * GT_WORD) == end)
			return first;
	}
	return 0;
}

static bool find_root_record(const struct gt_peek *peek, const struct gt_tf_run *run,
			     struct record *ret)
{
	struct {
		uint64_t number, inputs, outstanding;
		uint32_t frames, padding, count_bytes, more_padding;
		uint64_t counts;
	} iteration;
	// Each iteration of a loop has lists of its own.
	for (uint32_t i = 0; i < run->graph.node_count; i++)
		if (g_str_has_suffix(run->graph.nodes[i].op, "Enter"))
			return false;
	// The mutex is one word or two.
	uint64_t frame = gt_peek_word(peek, run->propagator + PROPAGATOR_HEAD + GT_WORD);
	if (!gt_peek_word(peek, frame))
		frame = gt_peek_word(peek, run->propagator + PROPAGATOR_HEAD + 2 * GT_WORD);
	for (uint64_t at = frame; at < frame + FRAME_REACH; at += GT_WORD)
		if (gt_peek_bytes(peek, gt_peek_word(peek, at), &iteration, sizeof iteration) &&
		    iteration.number == 0 && iteration.frames == 0 &&
		    iteration.outstanding == (uint64_t)run->step->outstanding &&
		    iteration.count_bytes >= run->graph.node_count) {
			*ret = (struct record){ iteration.inputs, iteration.counts,
						find_handles(peek, run) };
			return ret->handles != 0;
		}
	return false;
}

static bool read_awaited(const struct gt_peek *peek, const struct record *record, uint32_t item,
			 uint32_t *ret)
{
	if (!record->handles)
		return gt_peek_bytes(peek, record->counts + item * sizeof *ret, ret, sizeof *ret);
	uint32_t handle = (uint32_t)gt_peek_int(peek, record->handles + item * sizeof handle);
	bool is_large = handle >> LARGE_HANDLE_SHIFT;
	*ret = 0;
	bool is_read = gt_peek_bytes(peek, record->counts + (handle & INT32_MAX), ret,
				     is_large ? sizeof *ret : 1);
	*ret &= is_large ? UINT32_MAX : SMALL_COUNT_MASK;
	return is_read;
}

/* Returns false if what is read cannot be such a record. */
static bool note_senders(const struct gt_peek *peek, const struct record *record,
			 const struct gt_tf_node *node, bool *delivered)
{
	uint32_t awaited;
	// The source of the graph is not among the inputs.
	if (!read_awaited(peek, record, node->item, &awaited) || awaited > node->input_count + 1)
		return false;
	for (uint32_t slot = 0; slot < node->input_count; slot++) {
		uint64_t entry = record->inputs + ((uint64_t)node->first_input + slot) * ENTRY_SIZE;
		uint32_t state = 0;
		if (node->inputs[slot].port >= 0 &&
		    (!gt_peek_bytes(peek, entry + ENTRY_STATE, &state, sizeof state) ||
		     state > LAST_ENTRY_STATE))
			return false;
		delivered[node->inputs[slot].node] |= awaited == 0 || state != 0;
	}
	return true;
}

bool *gt_tf_find_delivered(const struct gt_tf_decoder *decoder, const struct gt_tf_run *run)
{
	struct record record;
	if (!run->propagator || !(find_simple_record(decoder->peek, run, &record) ||
				  find_root_record(decoder->peek, run, &record)))
		return NULL;
	g_autofree bool *delivered = g_new0(bool, run->graph.node_count);
	for (uint32_t i = 0; i < run->graph.node_count; i++) {
		const struct gt_tf_node *node = &run->graph.nodes[i];
		// A merge runs on its first input, and counts in another way.
		if (!g_str_has_suffix(node->op, "Merge") &&
		    !note_senders(decoder->peek, &record, node, delivered))
			return NULL;
	}
	return g_steal_pointer(&delivered);
}
