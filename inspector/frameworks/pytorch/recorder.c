/* The Flight Recorder: a ring of the latest collectives. New versions have it on by default. */
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/freestanding/layout/containers.h"
#include "inspector/decode/cxx/stl.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	HEAD_BYTES = 128,
	INLINE_TENSORS = 4,
	INLINE_SIZES = 8,
	SMALLEST_ENTRY = 256,
	LARGEST_ENTRY = 1024,
	MOST_ENTRIES = 4096, /**< Only the newest are read. */
	MOST_TRANSFERS = 256,
};

struct ring {
	uint64_t first, capacity, count, stride;
};

struct entry {
	uint64_t address, size;
	struct gt_string group, op;
	int64_t sequence, transfer_sequence, created_ns;
	bool is_retired;
};

/* A recorder has {entries, their capacity, the next one's index, how many were ever made}. */
static bool read_ring(const struct gt_peek *peek, uint64_t recorder, struct ring *ret)
{
	struct gt_vector entries;
	for (uint64_t at = recorder; at < recorder + HEAD_BYTES; at += GT_WORD) {
		uint64_t capacity = gt_peek_word(peek, at + 3 * GT_WORD);
		uint64_t count = gt_peek_word(peek, at + 5 * GT_WORD),
			 next = gt_peek_word(peek, at + 4 * GT_WORD);
		// The count goes up before an entry is made, and the index after.
		count -= capacity && count && next == (count - 1) % capacity;
		uint64_t held = MIN(count, capacity);
		if (!gt_vector_read(peek, at, &entries) || !held || entries.bytes % held ||
		    next != count % capacity)
			continue;
		*ret = (struct ring){ entries.first, capacity, count, entries.bytes / held };
		return ret->stride >= SMALLEST_ENTRY && ret->stride <= LARGEST_ENTRY;
	}
	return false;
}

/*
 * An entry has {two or three ids, the group's description and name, three numbers, the op, a
 * traceback, two events, its time}, and ends with whether it has been retired.
 */
static bool read_entry(const struct gt_peek *peek, uint64_t address, uint64_t size,
		       struct entry *ret)
{
	for (uint64_t at = address + 2 * GT_WORD; at <= address + 3 * GT_WORD; at += GT_WORD) {
		if (!gt_string_read(peek, at, &ret->group))
			continue;
		uint64_t string = ret->group.footprint, numbers = at + 2 * string,
			 op = numbers + 3 * GT_WORD;
		if (!gt_string_read(peek, at + string, &ret->group) ||
		    !gt_string_read(peek, op, &ret->op) || !strchr(ret->op.text, ':'))
			continue;
		ret->address = address;
		ret->size = size;
		ret->sequence = (int64_t)gt_peek_word(peek, numbers);
		ret->transfer_sequence = (int64_t)gt_peek_word(peek, numbers + GT_WORD);
		ret->created_ns = (int64_t)gt_peek_word(peek, op + string + 4 * GT_WORD);
		ret->is_retired = gt_peek_number(peek, address + size - GT_WORD, 1);
		return ret->sequence >= 0 && ret->sequence <= UINT32_MAX;
	}
	return false;
}

/* Names such as "nccl:_all_gather_base" tell more of the backend's variants than Python does. */
static const char *op_of(const char *name)
{
	static const char *const ops[] = {
		"all_reduce_barrier", "all_reduce", "all_gather", "all_to_all", "reduce_scatter",
		"broadcast",	      "barrier",    "reduce",	  "gather",	"scatter"
	};
	for (size_t i = 0; i < G_N_ELEMENTS(ops); i++)
		if (strstr(name, ops[i]))
			return i ? ops[i] : "barrier";
	return NULL;
}

static int64_t age_of(const struct gt_torch_decoder *decoder, const struct entry *entry)
{
	int64_t age_ns = g_get_real_time() * 1000 - MAX(entry->created_ns, 0);
	return decoder->look->target->core || entry->created_ns <= 0 || age_ns < 0 ? GT_ABSENT
										   : age_ns;
}

/* A c10::SmallVector that has not outgrown its inline storage is {that storage, size, capacity}. */
static bool is_small_vector(const struct gt_peek *peek, uint64_t address, uint64_t capacity)
{
	return gt_peek_word(peek, address) == address + 2 * GT_WORD &&
	       gt_peek_word(peek, address + GT_WORD) >> 32 == capacity;
}

/* An entry goes on with the inputs' numbers of dimensions, their types, and later all the sizes. */
static char *read_input_shape(const struct gt_peek *peek, const struct entry *entry)
{
	uint64_t at = entry->address, end = entry->address + entry->size, sizes[INLINE_SIZES];
	while (at < end && !is_small_vector(peek, at, INLINE_TENSORS))
		at += GT_WORD;
	uint64_t dimensions = gt_peek_number(peek, at + 2 * GT_WORD, sizeof(int32_t));
	struct gt_vector types = { 0 };
	// The numbers of dimensions were ints at first, and are twice as wide in later versions.
	if (at >= end || dimensions > INLINE_SIZES ||
	    (!gt_vector_read(peek, at + 6 * GT_WORD, &types) &&
	     !gt_vector_read(peek, at + 4 * GT_WORD, &types)))
		return NULL;
	while (at < end && !is_small_vector(peek, at, INLINE_SIZES))
		at += GT_WORD;
	if (at >= end || !gt_peek_bytes(peek, at + 2 * GT_WORD, sizes, sizeof sizes))
		return NULL;
	return gt_torch_shape_text(gt_peek_number(peek, types.first, 1), sizes, dimensions);
}

static bool read_newest(const struct gt_peek *peek, const struct ring *ring, uint64_t back,
			struct entry *ret)
{
	return back <= MIN(ring->count, ring->capacity) &&
	       read_entry(peek, ring->first + (ring->count - back) % ring->capacity * ring->stride,
			  ring->stride, ret);
}

static bool is_transfer(const struct entry *entry)
{
	return GT_MATCHES(entry->op.text, "*:send*", "*:recv*", "*:coalesced");
}

static bool is_of(const struct entry *entry, const struct gt_torch_backend *backend)
{
	return g_str_equal(entry->group.text, backend->name) &&
	       g_str_has_prefix(entry->op.text, "gloo:") == (backend->contexts != 0);
}

/* Works finish in order, so the newest that has been retired ends the search. */
static GArray *read_unfinished(const struct gt_torch_decoder *decoder, const struct ring *ring,
			       struct gt_torch_backend *backend, int64_t *issued)
{
	GArray *unfinished = g_array_new(FALSE, FALSE, sizeof(struct entry));
	struct entry entry;
	for (uint64_t back = 1;
	     back <= MOST_ENTRIES && read_newest(decoder->peek, ring, back, &entry); back++) {
		if (!is_of(&entry, backend))
			continue;
		if (!backend->contexts)
			backend->transfers =
				MAX(backend->transfers, entry.transfer_sequence & UINT32_MAX);
		if (is_transfer(&entry))
			continue;
		*issued = MAX(*issued, entry.sequence);
		if (entry.is_retired)
			break;
		g_array_prepend_val(unfinished, entry);
	}
	return unfinished;
}

static void apply(const struct gt_torch_decoder *decoder, const struct ring *ring,
		  struct gt_torch_backend *backend)
{
	int64_t issued = GT_ABSENT;
	g_autoptr(GArray) unfinished = read_unfinished(decoder, ring, backend, &issued);
	// With TORCH_NCCL_BLOCKING_WAIT there is no watchdog, so nothing is counted or retired.
	if (!backend->contexts && !backend->issued && unfinished->len > 1) {
		const struct entry *newest =
			&g_array_index(unfinished, struct entry, unfinished->len - 1);
		backend->issued = issued;
		backend->is_from_recorder = true;
		gt_torch_add_work(backend, issued, op_of(newest->op.text))->shape =
			read_input_shape(decoder->peek, newest);
		return;
	}
	bool is_only_source = backend->issued == GT_ABSENT && issued != GT_ABSENT;
	backend->issued = is_only_source ? issued : backend->issued;
	backend->is_from_recorder |= is_only_source;
	for (unsigned i = 0; i < unfinished->len; i++) {
		const struct entry *entry = &g_array_index(unfinished, struct entry, i);
		if (is_only_source)
			gt_torch_add_work(backend, entry->sequence, op_of(entry->op.text));
		gt_each(struct gt_torch_work, work, backend->pending) {
			if (backend->issued - work->sequence != issued - entry->sequence)
				continue;
			work->age_ns = age_of(decoder, entry);
			char *shape = backend->contexts && !is_only_source
					      ? NULL
					      : read_input_shape(decoder->peek, entry);
			if (shape)
				gt_text_replace(&work->shape, shape);
		}
	}
}

void gt_torch_read_recorders(const struct gt_torch_decoder *decoder,
			     struct gt_torch_backend *backend)
{
	struct ring ring;
	for (unsigned i = 0; i < decoder->recorders->len; i++)
		if ((backend->issued == GT_ABSENT || backend->pending->len || !backend->contexts) &&
		    read_ring(decoder->peek, gt_address_at(decoder->recorders, i), &ring))
			apply(decoder, &ring, backend);
}

/*
 * The names are "nccl:send 0->1" and "nccl:recv 0<-1". The transfers of a batch share a number and
 * are never retired, but the entry that follows them is.
 */
static void add_transfers(const struct gt_torch_decoder *decoder, const struct ring *ring,
			  const struct gt_torch_backend *backend, GArray *transfers)
{
	struct entry entry;
	int64_t sequence = GT_ABSENT;
	for (uint64_t back = 1;
	     back <= MOST_TRANSFERS && read_newest(decoder->peek, ring, back, &entry); back++) {
		if (!is_of(&entry, backend) || !is_transfer(&entry))
			continue;
		if (entry.is_retired)
			return;
		const char *arrow = strpbrk(entry.op.text, "<-");
		if (!arrow || !arrow[1])
			continue;
		if (entry.transfer_sequence != sequence)
			g_array_set_size(transfers, 0);
		sequence = entry.transfer_sequence;
		struct gt_torch_transfer transfer = { *arrow == '-', strtoll(arrow + 2, NULL, 10) };
		g_array_prepend_val(transfers, transfer);
	}
}

GArray *gt_torch_recorded_transfers(const struct gt_torch_decoder *decoder,
				    const struct gt_torch_backend *backend)
{
	GArray *transfers = g_array_new(FALSE, FALSE, sizeof(struct gt_torch_transfer));
	struct ring ring;
	for (unsigned i = 0; !transfers->len && i < decoder->recorders->len; i++)
		if (read_ring(decoder->peek, gt_address_at(decoder->recorders, i), &ring))
			add_transfers(decoder, &ring, backend, transfers);
	return transfers;
}
