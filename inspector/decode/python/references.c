#include "inspector/decode/python/references.h"

#include "common/freestanding/glob.h"
#include "inspector/model/python_waits.h"

enum {
	MOST_REACHED = 2048,	 /**< In one search. */
	MOST_EXPANDED = 1 << 15, /**< In one process. */
	MOST_ELEMENTS = 64,	 /**< Per list or tuple. Longer ones hold data. */
	MOST_ENTRIES = 256,
	MOST_GLOBALS = 1 << 14,
	LARGEST_SEARCHED_OBJECT = 512,
	AWAITED_VALUES = 8,
	NEAR_REFERENCES = 3,
	// These offsets are the same in every supported version.
	LIST_ELEMENTS = 3 * GT_PYTHON_WORD,
	METHOD_FUNCTION = 2 * GT_PYTHON_WORD,
	METHOD_SELF = 3 * GT_PYTHON_WORD,
	TYPE_DICT = 33 * GT_PYTHON_WORD,
};

struct gt_references {
	const struct gt_python_heap *heap;
	GHashTable *referents; /**< Arrays of items, by object. */
};

struct gt_references *gt_references_new(const struct gt_python_heap *heap)
{
	struct gt_references *references = g_new(struct gt_references, 1);
	*references = (struct gt_references){
		heap, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)
	};
	return references;
}

void gt_references_free(struct gt_references *references)
{
	if (references)
		g_hash_table_unref(references->referents);
	g_free(references);
}

static void add_words(const struct gt_python_heap *heap, uint64_t start, uint64_t count,
		      GArray *items)
{
	for (uint64_t i = 0; i < count; i++) {
		struct gt_python_item item = { 0, gt_python_word(heap->peek,
								 start + i * GT_PYTHON_WORD) };
		g_array_append_val(items, item);
	}
}

/* Names in code are interned, so their addresses identify them. */
static void add_names(const struct gt_python_heap *heap, uint64_t code, GHashTable *names)
{
	uint64_t tuple = gt_python_word(heap->peek, code + heap->layout->code_names);
	for (uint64_t i = gt_python_length(heap, tuple, MOST_GLOBALS); i-- > 0;)
		g_hash_table_add(names, GSIZE_TO_POINTER(gt_python_tuple_item(heap, tuple, i)));
}

static void add_those_named(const GArray *from, GHashTable *names, GArray *items)
{
	for (unsigned i = 0; i < from->len; i++)
		if (g_hash_table_contains(names, GSIZE_TO_POINTER(gt_python_item_at(from, i)->key)))
			g_array_append_vals(items, gt_python_item_at(from, i), 1);
}

static void add_globals(const struct gt_python_heap *heap, uint64_t code, uint64_t globals,
			GArray *items)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) all = gt_python_items_new();
	add_names(heap, code, names);
	gt_python_dict_items(heap, globals, MOST_GLOBALS, all);
	add_those_named(all, names, items);
}

static uint64_t code_of(const struct gt_python_heap *heap, uint64_t function)
{
	return gt_python_word(heap->peek, function + heap->layout->function_code);
}

static bool is_user_function(const struct gt_python_heap *heap, uint64_t function)
{
	if (!gt_python_is(heap, function, "function"))
		return false;
	g_autofree char *file =
		gt_python_text(heap, gt_python_word(heap->peek, code_of(heap, function) +
									heap->layout->code_file));
	return file && !gt_python_file_is_library(file);
}

static void expand_function(const struct gt_python_heap *heap, uint64_t function, GArray *items)
{
	add_words(heap, function + heap->layout->function_closure, 1, items);
	if (is_user_function(heap, function))
		add_globals(heap, code_of(heap, function),
			    gt_python_word(heap->peek, function + heap->layout->function_globals),
			    items);
}

/* A class refers to its methods, because a server that is given the class calls them later. */
static void expand_class(const struct gt_python_heap *heap, uint64_t class, GArray *items)
{
	g_autoptr(GArray) members = gt_python_items_new();
	gt_python_dict_items(heap, gt_python_word(heap->peek, class + TYPE_DICT), MOST_ELEMENTS,
			     members);
	for (unsigned i = 0; i < members->len; i++)
		if (is_user_function(heap, gt_python_item_at(members, i)->value))
			g_array_append_vals(items, gt_python_item_at(members, i), 1);
}

static void expand_tuple(const struct gt_python_heap *heap, uint64_t tuple, GArray *items)
{
	for (uint64_t i = 0; i < gt_python_length(heap, tuple, MOST_ELEMENTS); i++) {
		struct gt_python_item item = { 0, gt_python_tuple_item(heap, tuple, i) };
		g_array_append_val(items, item);
	}
}

static void expand_coroutine(const struct gt_python_heap *heap, uint64_t frame, GArray *items)
{
	struct gt_raw_frame raw = gt_raw_frame_read(heap, frame);
	gt_raw_frame_variables(heap, &raw, items);
	for (uint64_t i = 0; i < AWAITED_VALUES; i++) {
		struct gt_python_item item = { 0, gt_raw_frame_value(heap, &raw, i) };
		g_array_append_val(items, item);
	}
}

/*
 * Any word of the instance that looks like an object counts. That covers slots, cells and C types.
 */
static void expand_instance(const struct gt_python_heap *heap, const struct gt_python_type *type,
			    uint64_t object, GArray *items)
{
	gt_python_attributes(heap, object, items);
	unsigned first = items->len;
	uint64_t size = CLAMP(type->size, GT_PYTHON_HEADER, LARGEST_SEARCHED_OBJECT);
	add_words(heap, object + GT_PYTHON_HEADER, (size - GT_PYTHON_HEADER) / GT_PYTHON_WORD,
		  items);
	// From 3.13 its elements are in a plain array.
	for (unsigned i = items->len; g_str_equal(type->name, "_queue.SimpleQueue") && i-- > first;)
		if (heap->layout->minor >= 13)
			add_words(heap, gt_python_item_at(items, i)->value, MOST_ELEMENTS / 8,
				  items);
}

static void expand(const struct gt_python_heap *heap, uint64_t object, GArray *items)
{
	const struct gt_python_type *type = gt_python_type_of(heap, object);
	uint64_t frame = gt_python_coroutine_frame(heap, object);
	if (!type || !(type->flags & GT_PYTHON_HAS_REFERENCES))
		return;
	if (type->is_metatype)
		expand_class(heap, object, items);
	else if (type->flags & GT_PYTHON_TUPLE)
		expand_tuple(heap, object, items);
	else if (type->flags & GT_PYTHON_LIST)
		add_words(heap, gt_python_word(heap->peek, object + LIST_ELEMENTS),
			  gt_python_length(heap, object, MOST_ELEMENTS), items);
	else if (type->flags & GT_PYTHON_DICT)
		gt_python_dict_items(heap, object, MOST_ENTRIES, items);
	else if (g_str_equal(type->name, "function"))
		expand_function(heap, object, items);
	else if (frame)
		expand_coroutine(heap, frame, items);
	else
		expand_instance(heap, type, object, items);
}

/* Modules, frames and weak references lead to everything, and so tell nothing. */
static bool is_worth_finding(const struct gt_python_type *type)
{
	if (!type)
		return false;
	if (!(type->flags & GT_PYTHON_HAS_REFERENCES))
		return g_str_has_prefix(type->name, "_thread.");
	return !GT_MATCHES(type->name, "module", "frame", "weakref*", "code", "traceback");
}

static void keep_those_worth_finding(const struct gt_python_heap *heap, GArray *items)
{
	unsigned kept = 0;
	for (unsigned i = 0; i < items->len; i++)
		if (is_worth_finding(gt_python_type_of(heap, gt_python_item_at(items, i)->value)))
			*gt_python_item_at(items, kept++) = *gt_python_item_at(items, i);
	g_array_set_size(items, kept);
}

static const GArray *referents_of(struct gt_references *references, uint64_t object)
{
	GArray *items = g_hash_table_lookup(references->referents, GSIZE_TO_POINTER(object));
	if (items)
		return items;
	items = gt_python_items_new();
	if (g_hash_table_size(references->referents) < MOST_EXPANDED)
		expand(references->heap, object, items);
	keep_those_worth_finding(references->heap, items);
	g_hash_table_insert(references->referents, GSIZE_TO_POINTER(object), items);
	return items;
}

/* Items without a name get @p default_name, so that a cell's content is named after the cell. */
static void add_found(struct gt_reachable *reachable, const GArray *items, uint64_t default_name)
{
	for (unsigned i = 0; i < items->len && reachable->items->len < MOST_REACHED; i++) {
		struct gt_python_item item = *gt_python_item_at(items, i);
		item.key = item.key ? item.key : default_name;
		if (gt_reachable_has(reachable, item.value))
			continue;
		g_hash_table_insert(reachable->names, GSIZE_TO_POINTER(item.value),
				    GSIZE_TO_POINTER(item.key));
		g_array_append_val(reachable->items, item);
	}
}

/*
 * Where a search starts. `self` leads to nearly everything in a large object such as a trainer, so
 * only those attributes of `selves` are followed that the running user code names.
 */
struct start {
	GArray *items;
	GHashTable *selves, *names;
};

static struct start start_new(void)
{
	return (struct start){ gt_python_items_new(), g_hash_table_new(NULL, NULL),
			       g_hash_table_new(NULL, NULL) };
}

/* Frees @p start. */
static struct gt_reachable *search(struct gt_references *references, struct start start)
{
	struct gt_reachable *reachable = g_new(struct gt_reachable, 1);
	*reachable =
		(struct gt_reachable){ gt_python_items_new(), g_hash_table_new(NULL, NULL), 0 };
	keep_those_worth_finding(references->heap, start.items);
	add_found(reachable, start.items, 0);
	for (unsigned i = 0, distance = 0;
	     i < reachable->items->len && reachable->items->len < MOST_REACHED; i++) {
		if (i == reachable->near && distance++ <= NEAR_REFERENCES)
			reachable->near = reachable->items->len;
		struct gt_python_item item = *gt_python_item_at(reachable->items, i);
		const GArray *referents = referents_of(references, item.value);
		if (g_hash_table_contains(start.selves, GSIZE_TO_POINTER(item.value))) {
			add_those_named(referents, start.names, g_array_set_size(start.items, 0));
			referents = start.items;
		}
		add_found(reachable, referents,
			  gt_python_is(references->heap, item.value, "cell") ? item.key : 0);
	}
	g_array_unref(start.items);
	g_hash_table_unref(start.selves);
	g_hash_table_unref(start.names);
	return reachable;
}

static void add_user_frame(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			   struct start *start)
{
	gt_raw_frame_variables(heap, raw, start->items);
	add_globals(heap, raw->code, raw->globals, start->items);
	add_names(heap, raw->code, start->names);
	g_hash_table_add(start->selves, GSIZE_TO_POINTER(gt_raw_frame_variable(heap, raw, "self")));
}

struct gt_reachable *gt_reachable_from_frames(struct gt_references *references,
					      const struct gt_thread *thread, const GArray *frames,
					      unsigned skipped)
{
	struct start start = start_new();
	unsigned count = gt_thread_own_frames(thread);
	for (unsigned i = skipped; i < count; i++)
		if (!gt_python_file_is_library(
			    ((struct gt_python_frame *)thread->python->pdata[i])->file))
			add_user_frame(references->heap, gt_raw_frame_at(frames, i), &start);
	bool has_user_frame = g_hash_table_size(start.selves) > 0;
	for (unsigned i = skipped; i < count; i++) {
		const char *file = ((struct gt_python_frame *)thread->python->pdata[i])->file;
		// The Thread object holds only what the user's function was given.
		if (gt_python_file_is_library(file) &&
		    !(has_user_frame && GT_MATCHES(file, "*/threading.py")))
			gt_raw_frame_variables(references->heap, gt_raw_frame_at(frames, i),
					       start.items);
	}
	return search(references, start);
}

struct gt_reachable *gt_reachable_from_callable(struct gt_references *references, uint64_t callable)
{
	const struct gt_python_heap *heap = references->heap;
	struct start start = start_new();
	if (gt_python_is(heap, callable, "method")) {
		uint64_t function = gt_python_word(heap->peek, callable + METHOD_FUNCTION);
		add_names(heap, code_of(heap, function), start.names);
		g_hash_table_add(start.selves, GSIZE_TO_POINTER(gt_python_word(
						       heap->peek, callable + METHOD_SELF)));
	}
	g_array_append_vals(start.items, &(struct gt_python_item){ 0, callable }, 1);
	return search(references, start);
}

bool gt_reachable_is_near(const struct gt_reachable *reachable, uint64_t object)
{
	for (unsigned i = 0; i < reachable->near; i++)
		if (gt_python_item_at(reachable->items, i)->value == object)
			return true;
	return false;
}

void gt_reachable_free(struct gt_reachable *reachable)
{
	if (!reachable)
		return;
	g_array_unref(reachable->items);
	g_hash_table_unref(reachable->names);
	g_free(reachable);
}
