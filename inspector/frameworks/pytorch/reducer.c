/*
 * The parameters that DistributedDataParallel is still waiting for. Its Reducer starts a bucket's
 * all-reduce only when each parameter in it has a gradient, so one that a rank left unused keeps
 * that rank out of the collective.
 */
#include <pthread.h>

#include "common/freestanding/layout/containers.h"
#include "inspector/decode/cxx/object_scan.h"
#include "inspector/decode/cxx/stl.h"
#include "inspector/decode/python/python.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	REDUCER_BYTES = 1536,
	MOST_LISTED = 64,
	/* The tables are: accumulators, two counts of hooks, names, and the ready parameters. */
	NAMES_TABLE = 3,
	READY_TABLE = 4,
};

struct reducer {
	uint64_t address;
	struct gt_vector parameters, places;
	GHashTable *names; /**< The addresses of strings, by index. */
	GHashTable *ready;
};

static bool open_reducer(const struct gt_torch_decoder *decoder, uint64_t address,
			 struct reducer *ret)
{
	ret->address = address;
	return gt_vector_read(decoder->peek, address + sizeof(pthread_mutex_t), &ret->parameters) &&
	       gt_torch_kind_of(decoder, gt_torch_word(decoder, ret->parameters.first)) ==
		       GT_TORCH_TENSOR;
}

/* Returns false if the table has a key that is no index of a parameter. */
static bool index_table(const struct gt_torch_decoder *decoder, const GArray *entries,
			uint64_t count, GHashTable *table)
{
	for (unsigned i = 0; i < entries->len; i++) {
		uint64_t entry = gt_address_at(entries, i), index = gt_torch_word(decoder, entry);
		if (index >= count)
			return false;
		g_hash_table_insert(table, GSIZE_TO_POINTER(index),
				    GSIZE_TO_POINTER(entry + GT_WORD));
	}
	return true;
}

static bool read_members(const struct gt_torch_decoder *decoder, struct reducer *reducer)
{
	uint64_t count = reducer->parameters.bytes / GT_WORD;
	unsigned tables = 0;
	for (uint64_t at = reducer->address; at < reducer->address + REDUCER_BYTES; at += GT_WORD) {
		// Each parameter's place is {its bucket, its index in that bucket}.
		struct gt_vector places;
		if (gt_vector_read(decoder->peek, at, &places) &&
		    places.bytes == 2 * GT_WORD * count &&
		    gt_torch_word(decoder, places.first) < count &&
		    gt_torch_word(decoder, places.first + GT_WORD) < count)
			reducer->places = places;
		g_autoptr(GArray) entries = gt_hash_table_read(decoder->peek, at);
		if (entries && tables == READY_TABLE)
			return index_table(decoder, entries, count, reducer->ready);
		if (entries && tables++ == NAMES_TABLE &&
		    !index_table(decoder, entries, count, reducer->names))
			return false;
	}
	return false;
}

static void add_parameter(const struct gt_torch_decoder *decoder, const struct reducer *reducer,
			  uint64_t index)
{
	struct gt_string name;
	uint64_t string =
		GPOINTER_TO_SIZE(g_hash_table_lookup(reducer->names, GSIZE_TO_POINTER(index)));
	struct gt_parameter *parameter = gt_process_add_parameter(decoder->look->process);
	parameter->name = string && gt_string_read(decoder->peek, string, &name)
				  ? g_strdup(name.text)
				  : g_strdup_printf("parameter %" PRIu64, index);
	parameter->shape = gt_torch_tensor_shape(
		decoder, gt_torch_word(decoder, reducer->parameters.first + index * GT_WORD));
	if (reducer->places.bytes)
		parameter->bucket =
			gt_peek_int(decoder->peek, reducer->places.first + 2 * GT_WORD * index);
}

/* Returns false if no Reducer is at @p address. */
static bool decode_reducer(const struct gt_torch_decoder *decoder, uint64_t address)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL),
			      ready = g_hash_table_new(NULL, NULL);
	struct reducer reducer = { .names = names, .ready = ready };
	if (!open_reducer(decoder, address, &reducer))
		return false;
	// With none ready, no backward pass has run since the last forward pass.
	if (!read_members(decoder, &reducer) || !g_hash_table_size(ready))
		return true;
	const GPtrArray *listed = decoder->look->process->without_gradient;
	for (uint64_t i = 0; i < reducer.parameters.bytes / GT_WORD && listed->len < MOST_LISTED;
	     i++)
		if (!g_hash_table_contains(ready, GSIZE_TO_POINTER(i)))
			add_parameter(decoder, &reducer, i);
	return true;
}

static void visit(struct gt_object_scan *scan, const struct gt_class *class, uint64_t address,
		  const uint64_t *words)
{
	(void)words;
	if (class->kind == GT_TORCH_REDUCER_HOLDER)
		gt_object_scan_keep(scan, scan->data, address);
}

/* A Reducer has no vtable, but the control block of its shared_ptr has one. */
static void scan_for_reducers(const struct gt_torch_decoder *decoder)
{
	g_autoptr(GArray) holders = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GPtrArray) images = g_ptr_array_new();
	gt_each(struct gt_image, image, decoder->images)
		if (!decoder->heap || GT_MATCHES(image->path, "*/libtorch_python.so*"))
			g_ptr_array_add(images, image);
	struct gt_object_scan scan = { decoder->look, decoder->classes, visit, .data = holders };
	// The verdict does not depend on this, so even what a failed scan has found is of use.
	if (images->len)
		gt_object_scan_run(&scan, images, NULL);
	gt_addresses_sort(holders);
	for (unsigned i = 0; i < holders->len; i++) {
		uint64_t block = gt_address_at(holders, i) + 2 * GT_WORD;
		if (gt_peek_int(decoder->peek, block - GT_WORD) > 0 &&
		    !decode_reducer(decoder, gt_torch_word(decoder, block)) &&
		    !decode_reducer(decoder, gt_torch_word(decoder, block + GT_WORD)))
			decode_reducer(decoder, block);
	}
}

static bool decode_reachable_reducers(const struct gt_torch_decoder *decoder,
				      const struct gt_python_thread *thread)
{
	g_autoptr(gt_references) references = gt_references_new(decoder->heap);
	g_autoptr(gt_reachable) reachable =
		gt_reachable_from_frames(references, thread->record, thread->frames, 0);
	bool has_any = false;
	for (unsigned i = 0; i < reachable->items->len; i++) {
		uint64_t object = gt_python_item_at(reachable->items, i)->value;
		const struct gt_python_type *type = gt_python_type_of(decoder->heap, object);
		uint64_t wrapper = type && GT_MATCHES(type->name, "DistributedDataParallel")
					   ? gt_python_attribute(decoder->heap, object, "reducer")
					   : 0;
		has_any |=
			wrapper &&
			decode_reducer(decoder, gt_torch_word(decoder, wrapper + GT_PYTHON_HEADER));
	}
	return has_any;
}

void gt_torch_decode_reducers(const struct gt_torch_decoder *decoder)
{
	const struct gt_python_thread *main_thread =
		decoder->heap ? gt_at(gt_python_threads(decoder->look->python), 0) : NULL;
	if (!main_thread || !decode_reachable_reducers(decoder, main_thread))
		scan_for_reducers(decoder);
}
