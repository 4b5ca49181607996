#include "runtime/failures.h"

#include "common/freestanding/limits.h"
#include "runtime/graphs.h"
#include "runtime/start.h"

struct occurrence {
	struct gt_rt_error error;
	char entry[GT_SLOTS_NAME_SIZE];
	struct gt_slot_step *step;
	uint32_t signature;
	uint64_t origin;
};

static void describe(struct gt_out *out, const void *subject)
{
	const struct occurrence *occurrence = subject;
	const struct gt_rt_error *error = &occurrence->error;
	const char *kind = error->kind == GT_RT_ERROR_VALUE_MISSING ? "value_missing" : "other";
	gt_out_text(out, "kind", error->kind == GT_RT_ERROR_NO_KERNEL ? "no_kernel" : kind);
	gt_out_text(out, "message", error->message);
	gt_out_text(out, "node", error->node);
	gt_out_text(out, "entry", occurrence->entry);
}

/* Messages that differ only in numbers, such as step ids, tell of the same failure. */
static uint32_t sign(const struct occurrence *occurrence)
{
	const char *message = occurrence->error.message;
	uint32_t hash = gt_hash_add(occurrence->signature, occurrence->error.kind);
	hash = gt_hash_text(gt_hash_text(hash, occurrence->entry), occurrence->error.node);
	for (size_t i = 0; message && message[i] && i < GT_MAX_NAME_BYTES; i++)
		if (message[i] < '0' || message[i] > '9')
			hash = gt_hash_add(hash, (unsigned char)message[i]);
	return hash | 1;
}

static uint32_t place_for(struct gt_slots *slots, uint32_t signature)
{
	for (uint32_t place = 0; place < GT_SLOTS_FAILURES; place++)
		if (GET(slots->failure_signatures[place]) == signature)
			return place;
	uint32_t place = ADD(slots->failure_turns, 1) % GT_SLOTS_FAILURES;
	SET(slots->failure_signatures[place], signature);
	return place;
}

static void release(struct gt_slot_failure *failure)
{
	if (!failure)
		return;
	struct gt_slot_step *step = gt_block_at(GET(failure->step));
	gt_block_give_back(&failure->slot);
	if (step)
		gt_step_release(step);
}

static void keep_step(struct gt_slot_step *step)
{
	const struct gt_slot_graph *graph = gt_block_at(GET(step->graph));
	for (uint32_t i = 0; i < GET(step->node_count); i++)
		SET(step->runs[i].marks,
		    GET(step->runs[i].marks) | GET(graph->nodes[i].last_good)
						       << GT_MARK_LAST_GOOD_SHIFT);
	SET(step->good_runs, GET(graph->good_runs));
	SET(step->last_good_id, GET(graph->last_good_id));
	gt_block_publish(&step->slot, GT_SLOT_FAILED_STEP);
}

static struct gt_slot_failure *new_failure(struct occurrence *first, uint32_t signature)
{
	struct gt_slot_failure *failure = gt_block_describe(sizeof *failure, describe, first);
	if (!failure)
		return NULL;
	SET(failure->signature, signature);
	SET(failure->first_ns, gt_clock_ns(CLOCK_MONOTONIC));
	SET(failure->first_origin, first->origin);
	SET(failure->step, gt_offset_of(first->step));
	if (first->step)
		keep_step(first->step);
	first->step = NULL;
	return failure;
}

static void count_in(struct gt_slot_failure *failure, uint64_t origin)
{
	const struct gt_slot_step *step = gt_block_at(GET(failure->step));
	const struct gt_slot_graph *graph = step ? gt_block_at(GET(step->graph)) : NULL;
	SET(failure->last_ns, gt_clock_ns(CLOCK_MONOTONIC));
	SET(failure->last_origin, origin);
	SET(failure->good_runs, graph ? GET(graph->good_runs) : 0);
	if (ADD(failure->count, 1) == 1)
		gt_block_publish(&failure->slot, GT_SLOT_FAILURE);
}

/* Of two threads that record at once, each gets a block; the one with the longer story stays. */
static void put_back(uint32_t *place, struct gt_slot_failure *failure)
{
	uint32_t signature = GET(failure->signature);
	uint64_t count = GET(failure->count);
	struct gt_slot_failure *rival = gt_block_at(SWAP(*place, gt_offset_of(failure)));
	if (rival && GET(rival->signature) == signature && GET(rival->count) > count)
		rival = gt_block_at(SWAP(*place, gt_offset_of(rival)));
	release(rival);
}

/* Returns the bit of its place in the table, or 0. */
static uint64_t record(struct occurrence *occurrence)
{
	uint64_t bit = 0;
	if (occurrence->error.kind != GT_RT_ERROR_EXPECTED) {
		struct gt_slots *slots = GET(gt_own_slots);
		uint32_t signature = sign(occurrence);
		uint32_t index = place_for(slots, signature), *place = &slots->failures[index];
		bit = UINT64_C(1) << index;
		__atomic_and_fetch(&slots->overcome, ~bit, __ATOMIC_RELAXED);
		// Taking it out of the table makes it this thread's own, with no lock.
		struct gt_slot_failure *failure = gt_block_at(SWAP(*place, 0));
		if (!failure || GET(failure->signature) != signature) {
			release(failure);
			failure = new_failure(occurrence, signature);
		}
		if (failure) {
			SET(failure->place, index);
			count_in(failure, occurrence->origin);
			put_back(place, failure);
		}
	}
	if (occurrence->step)
		gt_step_release(occurrence->step);
	return bit;
}

static struct occurrence occurrence_of(const struct gt_rt_error *error)
{
	struct occurrence occurrence = { .error.kind = GT_RT_ERROR_VALUE_MISSING };
	if (error)
		gt_copy_versioned(&occurrence.error, sizeof *error, error, error->size);
	return occurrence;
}

void gt_failure_of_step(struct gt_slot_step *step, const struct gt_rt_error *error)
{
	struct occurrence occurrence = occurrence_of(error);
	occurrence.step = step;
	occurrence.origin = GET(step->origin);
	occurrence.signature = GET(step->graph_number);
	record(&occurrence);
}

uint64_t gt_failure_of_call(const struct gt_slot_call *call, const struct gt_rt_error *error)
{
	struct occurrence occurrence = occurrence_of(error);
	for (size_t i = 0; i < sizeof call->entry; i++)
		occurrence.entry[i] = GET(call->entry[i]);
	occurrence.origin = GET(call->origin);
	occurrence.signature = GET(call->graph);
	return record(&occurrence);
}

void gt_rt_report_error(const struct gt_rt_error *error)
{
	struct occurrence occurrence = occurrence_of(error);
	if (error && gt_start())
		record(&occurrence);
}
