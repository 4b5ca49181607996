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

static void describe(struct gt_outbuf *out, const void *subject)
{
	const struct occurrence *occurrence = subject;
	const struct gt_rt_error *error = &occurrence->error;
	const char *kind = error->kind == GT_RT_ERROR_VALUE_MISSING ? "value_missing" : "other";
	gt_outbuf_text(out, "kind", error->kind == GT_RT_ERROR_NO_KERNEL ? "no_kernel" : kind);
	gt_outbuf_text(out, "message", error->message);
	gt_outbuf_text(out, "node", error->node);
	gt_outbuf_text(out, "entry", occurrence->entry);
}

/* Digits are skipped, so messages that differ only in a step id count as one failure. */
static uint32_t signature_of(const struct occurrence *occurrence)
{
	const char *message = occurrence->error.message;
	uint32_t hash = gt_fnv_add(occurrence->signature, occurrence->error.kind);
	hash = gt_fnv_add_text(gt_fnv_add_text(hash, occurrence->entry), occurrence->error.node);
	for (size_t i = 0; message && message[i] && i < GT_MAX_NAME_BYTES; i++)
		if (message[i] < '0' || message[i] > '9')
			hash = gt_fnv_add(hash, (unsigned char)message[i]);
	return hash | 1;
}

static uint32_t index_for(struct gt_slots *slots, uint32_t signature)
{
	for (uint32_t place = 0; place < GT_SLOTS_FAILURES; place++)
		if (GET(slots->failure_signatures[place]) == signature)
			return place;
	uint32_t place = ADD(slots->failure_count, 1) % GT_SLOTS_FAILURES;
	SET(slots->failure_signatures[place], signature);
	return place;
}

static void release(struct gt_slot_failure *failure)
{
	if (!failure)
		return;
	struct gt_slot_step *step = gt_slot_at(GET(failure->step));
	gt_slot_free(&failure->slot);
	if (step)
		gt_slot_step_release(step);
}

static void keep_step(struct gt_slot_step *step)
{
	const struct gt_slot_graph *graph = gt_slot_at(GET(step->graph));
	for (uint32_t i = 0; i < GET(step->node_count); i++)
		SET(step->runs[i].marks,
		    GET(step->runs[i].marks) | GET(graph->nodes[i].last_good)
						       << GT_MARK_LAST_GOOD_SHIFT);
	SET(step->good_runs, GET(graph->good_runs));
	SET(step->last_good_id, GET(graph->last_good_id));
	gt_slot_publish(&step->slot, GT_SLOT_FAILED_STEP);
}

static struct gt_slot_failure *new_failure(struct occurrence *first, uint32_t signature)
{
	struct gt_slot_failure *failure =
		gt_slot_allocate_with_text(sizeof *failure, describe, first);
	if (!failure)
		return NULL;
	SET(failure->signature, signature);
	SET(failure->first_ns, gt_clock_ns(CLOCK_MONOTONIC));
	SET(failure->first_origin, first->origin);
	SET(failure->step, gt_slot_offset_of(first->step));
	if (first->step)
		keep_step(first->step);
	first->step = NULL;
	return failure;
}

static void count_occurrence(struct gt_slot_failure *failure, uint64_t origin)
{
	const struct gt_slot_step *step = gt_slot_at(GET(failure->step));
	const struct gt_slot_graph *graph = step ? gt_slot_at(GET(step->graph)) : NULL;
	SET(failure->last_ns, gt_clock_ns(CLOCK_MONOTONIC));
	SET(failure->last_origin, origin);
	SET(failure->good_runs, graph ? GET(graph->good_runs) : 0);
	if (ADD(failure->count, 1) == 1)
		gt_slot_publish(&failure->slot, GT_SLOT_FAILURE);
}

/*
 * Return @p failure to the table. If another thread recorded the same failure meanwhile, keep the
 * record with the higher count.
 */
static void put_back(uint32_t *place, struct gt_slot_failure *failure)
{
	uint32_t signature = GET(failure->signature);
	uint64_t count = GET(failure->count);
	struct gt_slot_failure *other = gt_slot_at(SWAP(*place, gt_slot_offset_of(failure)));
	if (other && GET(other->signature) == signature && GET(other->count) > count)
		other = gt_slot_at(SWAP(*place, gt_slot_offset_of(other)));
	release(other);
}

/*
 * Count the failure. Returns the bit for its index in the table, or 0 if it is an expected error.
 */
static uint64_t record(struct occurrence *occurrence)
{
	uint64_t bit = 0;
	if (occurrence->error.kind != GT_RT_ERROR_EXPECTED) {
		struct gt_slots *slots = GET(gt_slots_self);
		uint32_t signature = signature_of(occurrence);
		uint32_t index = index_for(slots, signature), *place = &slots->failures[index];
		bit = UINT64_C(1) << index;
		__atomic_and_fetch(&slots->recovered_failures, ~bit, __ATOMIC_RELAXED);
		// Swapping the record out of the table gives this thread sole access without a
		// lock.
		struct gt_slot_failure *failure = gt_slot_at(SWAP(*place, 0));
		if (!failure || GET(failure->signature) != signature) {
			release(failure);
			failure = new_failure(occurrence, signature);
		}
		if (failure) {
			SET(failure->place, index);
			count_occurrence(failure, occurrence->origin);
			put_back(place, failure);
		}
	}
	if (occurrence->step)
		gt_slot_step_release(occurrence->step);
	return bit;
}

static struct occurrence occurrence_of(const struct gt_rt_error *error)
{
	struct occurrence occurrence = { .error.kind = GT_RT_ERROR_VALUE_MISSING };
	if (error)
		gt_copy_versioned(&occurrence.error, sizeof *error, error, error->size);
	return occurrence;
}

void gt_slot_failure_add_step(struct gt_slot_step *step, const struct gt_rt_error *error)
{
	struct occurrence occurrence = occurrence_of(error);
	occurrence.step = step;
	occurrence.origin = GET(step->origin);
	occurrence.signature = GET(step->graph_number);
	record(&occurrence);
}

uint64_t gt_slot_failure_add_call(const struct gt_slot_call *call, const struct gt_rt_error *error)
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
	if (error && gt_slots_start())
		record(&occurrence);
}
