/*
 * What the executor itself has recorded of a node's outputs, which needs no allocator. Since 2.3 a
 * graph without control flow has a propagator of {executor, step id, flag, vector of all inputs,
 * array of how many edges each node still awaits}.
 */
#include "inspector/decode/tensorflow/decoder.h"

#define INPUTS_FIELD (3 * GT_WORD)

// An Entry is {tensor or reference, state, attributes}.
enum {
	ENTRY_SIZE = 48,
	ENTRY_STATE = 32,
	LAST_ENTRY_STATE = 3,
};

struct propagator {
	uint64_t inputs, inputs_end, inputs_capacity, pending;
};

/* Returns false if what is read cannot be a propagator's. */
static bool note_senders(const struct gt_peek *peek, const struct propagator *propagator,
			 const struct gt_tf_node *node, bool *delivered)
{
	uint32_t pending, state;
	// The source of the graph is not among the inputs.
	if (!gt_peek_bytes(peek, propagator->pending + node->item * sizeof pending, &pending,
			   sizeof pending) ||
	    pending > node->input_count + 1)
		return false;
	for (uint32_t slot = 0; slot < node->input_count; slot++) {
		uint64_t entry =
			propagator->inputs + ((uint64_t)node->first_input + slot) * ENTRY_SIZE;
		state = 0;
		if (node->inputs[slot].port >= 0 &&
		    (entry >= propagator->inputs_end ||
		     !gt_peek_bytes(peek, entry + ENTRY_STATE, &state, sizeof state) ||
		     state > LAST_ENTRY_STATE))
			return false;
		delivered[node->inputs[slot].node] |= pending == 0 || state != 0;
	}
	return true;
}

bool *gt_tf_find_delivered(const struct gt_tf_decoder *decoder, const struct gt_tf_run *run)
{
	struct propagator propagator;
	if (!run->propagator ||
	    !gt_peek_bytes(decoder->peek, run->propagator + INPUTS_FIELD, &propagator,
			   sizeof propagator) ||
	    propagator.inputs_end != propagator.inputs_capacity ||
	    (propagator.inputs_end - propagator.inputs) % ENTRY_SIZE)
		return NULL;
	g_autofree bool *delivered = g_new0(bool, run->graph.node_count);
	for (uint32_t i = 0; i < run->graph.node_count; i++)
		if (!note_senders(decoder->peek, &propagator, &run->graph.nodes[i], delivered))
			return NULL;
	return g_steal_pointer(&delivered);
}
