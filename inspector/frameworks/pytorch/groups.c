/*
 * The process groups. torch.distributed's own tables give each one's name and members, and its
 * Python object leads to its backends. A group that is being destroyed is found on a stack.
 */
#include <string.h>

#include "common/base/text.h"
#include "common/freestanding/layout/containers.h"
#include "common/freestanding/limits.h"
#include "inspector/decode/cxx/stl.h"
#include "inspector/decode/python/python.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	MOST_GROUPS = 4096,
	HEAD_BYTES = 160, /**< The rank, the size and the name lie within these of a backend. */
	GROUP_BYTES = 512,
	OPTIONS_BYTES = 192,
};

#define DEFAULT_GROUP "0"

void gt_torch_backend_free(void *data)
{
	struct gt_torch_backend *backend = data;
	g_free(backend->name);
	g_array_unref(backend->ranks);
	g_ptr_array_unref(backend->pending);
	g_free(backend);
}

/* A group and a backend both hold {rank, size} soon after their reference counts. */
static uint64_t find_rank_field(const struct gt_torch_decoder *decoder, uint64_t object,
				uint64_t size)
{
	for (uint64_t at = object + 2 * GT_WORD; size && at < object + HEAD_BYTES; at += GT_WORD) {
		uint64_t word = gt_torch_word(decoder, at);
		if (word >> 32 == size && (uint32_t)word < size)
			return at;
	}
	return 0;
}

static bool is_known(const struct gt_torch_decoder *decoder, uint64_t address)
{
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		if (backend->address == address)
			return true;
	return false;
}

static void add_backend(struct gt_torch_decoder *decoder, uint64_t address, const char *name,
			GArray *ranks)
{
	if (is_known(decoder, address) || decoder->backends->len >= MOST_GROUPS)
		return;
	struct gt_torch_backend backend = { .address = address,
					    .name = g_strdup(name),
					    .ranks = g_array_ref(ranks),
					    .issued = GT_ABSENT,
					    .pending = g_ptr_array_new_with_free_func(
						    gt_torch_work_free) };
	g_ptr_array_add(decoder->backends, g_memdup2(&backend, sizeof backend));
}

/* TORCH_DISTRIBUTED_DEBUG=DETAIL wraps a backend, and checks each collective over a second one. */
static void add_wrapped_backends(struct gt_torch_decoder *decoder, uint64_t wrapper,
				 const char *name, GArray *ranks)
{
	g_autofree char *checker = g_strconcat(name, " (debug)", NULL);
	unsigned count = 0;
	for (uint64_t at = wrapper; at < wrapper + GROUP_BYTES && count < 2; at += GT_WORD) {
		int kind = gt_torch_kind_of(decoder, gt_torch_word(decoder, at));
		if (kind == GT_TORCH_GLOO || kind == GT_TORCH_NCCL)
			add_backend(decoder, gt_torch_word(decoder, at), count++ ? checker : name,
				    ranks);
	}
}

/* A ProcessGroup keeps its backends in hash tables whose keys are small enums. */
static void add_backends_of(struct gt_torch_decoder *decoder, uint64_t group, const char *name,
			    GArray *ranks)
{
	for (uint64_t at = group; at < group + GROUP_BYTES; at += GT_WORD) {
		g_autoptr(GArray) entries = gt_hash_table_read(decoder->peek, at);
		for (unsigned i = 0; entries && i < entries->len; i++) {
			uint64_t backend =
				gt_torch_word(decoder, gt_address_at(entries, i) + GT_WORD);
			int kind = gt_torch_kind_of(decoder, backend);
			if (kind == GT_TORCH_BACKEND_WRAPPER)
				add_wrapped_backends(decoder, backend, name, ranks);
			else if (kind >= GT_TORCH_GLOO && kind <= GT_TORCH_OTHER_BACKEND)
				add_backend(decoder, backend, name, ranks);
		}
	}
}

/* A pybind11 instance points to its C++ object, or to a list that starts with that pointer. */
static uint64_t unwrap(const struct gt_torch_decoder *decoder, uint64_t instance)
{
	uint64_t object = gt_torch_word(decoder, instance + GT_PYTHON_HEADER);
	if (gt_torch_kind_of(decoder, object) != GT_TORCH_PROCESS_GROUP)
		object = gt_torch_word(decoder, object);
	return gt_torch_kind_of(decoder, object) == GT_TORCH_PROCESS_GROUP ? object : 0;
}

/* @p table maps each member's global rank to its rank in the group. */
static GArray *read_ranks(const struct gt_python_heap *heap, uint64_t table)
{
	g_autoptr(GArray) items = gt_python_items_new();
	gt_python_dict_items(heap, table, GT_MAX_MAP_ENTRIES, items);
	GArray *ranks = g_array_new(FALSE, TRUE, sizeof(int64_t));
	g_array_set_size(ranks, items->len);
	for (unsigned i = 0; i < items->len; i++) {
		int64_t place = gt_python_small_int(heap, gt_python_item_at(items, i)->value);
		if (place >= 0 && place < ranks->len)
			g_array_index(ranks, int64_t, place) =
				gt_python_small_int(heap, gt_python_item_at(items, i)->key);
	}
	return ranks;
}

static void add_registered_groups(struct gt_torch_decoder *decoder)
{
	const struct gt_python_heap *heap = decoder->heap;
	g_autoptr(GArray) globals = gt_python_items_new(), names = gt_python_items_new(),
			  members = gt_python_items_new();
	gt_python_module_items(decoder->look->python, "torch.distributed.distributed_c10d",
			       globals);
	gt_python_dict_items(heap, gt_python_find_item(heap, globals, "_pg_names"), MOST_GROUPS,
			     names);
	gt_python_dict_items(heap, gt_python_find_item(heap, globals, "_pg_group_ranks"),
			     MOST_GROUPS, members);
	for (unsigned i = 0; i < names->len; i++) {
		const struct gt_python_item *item = gt_python_item_at(names, i);
		uint64_t group = unwrap(decoder, item->key);
		g_autofree char *name = gt_python_text(heap, item->value);
		g_autoptr(GArray) ranks = read_ranks(heap, gt_python_find_key(members, item->key));
		uint64_t field = group && name ? find_rank_field(decoder, group, ranks->len) : 0;
		if (!field)
			continue;
		gt_process_set_rank(
			decoder->look->process, GT_TORCH_JOB,
			gt_number_at(ranks, (unsigned)gt_peek_int(decoder->peek, field)));
		gt_torch_find_store(decoder, group);
		add_backends_of(decoder, group, name, ranks);
	}
}

/* The options of a subgroup list its members, from 2.9 on. */
static void read_listed_ranks(const struct gt_torch_decoder *decoder, uint64_t backend,
			      int64_t size, GArray *ranks)
{
	uint64_t options =
		gt_torch_word(decoder, gt_class_find_member(decoder->classes, backend, GROUP_BYTES,
							    GT_TORCH_OPTIONS));
	struct gt_vector list;
	for (uint64_t at = options; options && !ranks->len && at < options + OPTIONS_BYTES;
	     at += GT_WORD)
		if (gt_vector_read(decoder->peek, at, &list) &&
		    list.bytes == (uint64_t)size * GT_WORD &&
		    gt_torch_word(decoder, list.first) < GT_MAX_MAP_ENTRIES)
			for (uint64_t i = 0; i < list.bytes; i += GT_WORD)
				gt_number_add(ranks, gt_peek_int(decoder->peek, list.first + i));
}

/* Python forgets a group before it destroys it. A backend has no name before 2.2. */
static void add_unregistered_gloo(struct gt_torch_decoder *decoder, uint64_t backend)
{
	struct gt_process *process = decoder->look->process;
	int64_t size = gt_torch_gloo_size(decoder, backend);
	uint64_t field = find_rank_field(decoder, backend, (uint64_t)size);
	struct gt_string text;
	bool is_named = gt_string_read(decoder->peek, field + 2 * GT_WORD, &text);
	if (!field || (is_named ? !*text.text : process->task != NULL))
		return;
	const char *name = is_named ? text.text : DEFAULT_GROUP;
	g_autoptr(GArray) ranks = gt_all_ranks(g_str_equal(name, DEFAULT_GROUP) ? size : 0);
	read_listed_ranks(decoder, backend, size, ranks);
	gt_process_set_rank(process, GT_TORCH_JOB,
			    gt_number_at(ranks, (unsigned)gt_peek_int(decoder->peek, field)));
	gt_torch_find_store(decoder, backend);
	add_backend(decoder, backend, name, ranks);
}

static void search_stack(struct gt_torch_decoder *decoder, const struct gt_sample *sample)
{
	int outermost = (int)sample->frames->len - 1;
	while (outermost >= 0 &&
	       !GT_MATCHES(gt_sample_frame(sample, outermost)->function, "c10d::*"))
		outermost--;
	uint64_t word, end = outermost < 0 ? 0 : gt_frame_end(sample, outermost);
	for (uint64_t at = sample->stack_start; at < end && gt_sample_word(sample, at, &word);
	     at += GT_WORD) {
		int kind = gt_torch_kind_of(decoder, word);
		if (kind == GT_TORCH_GLOO && !is_known(decoder, word))
			add_unregistered_gloo(decoder, word);
		else if (kind >= GT_TORCH_TCP_STORE && kind <= GT_TORCH_STORE_WRAPPER)
			gt_torch_find_store(decoder, word);
	}
}

void gt_torch_find_groups(struct gt_torch_decoder *decoder)
{
	if (decoder->heap)
		add_registered_groups(decoder);
	gt_each(struct gt_sample, sample, decoder->look->samples)
		search_stack(decoder, sample);
}
