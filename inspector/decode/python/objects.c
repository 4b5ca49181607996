#include "inspector/decode/python/objects.h"

#include <string.h>

#include "common/freestanding/limits.h"

// These offsets are the same in every supported version.
enum {
	OBJECT_TYPE = GT_PYTHON_WORD,
	OBJECT_SIZE = 2 * GT_PYTHON_WORD,
	FIRST_ITEM = 3 * GT_PYTHON_WORD, // Also the first digit of an int.
	BYTES_DATA = 4 * GT_PYTHON_WORD,
	UNICODE_STATE = 4 * GT_PYTHON_WORD,
	TYPE_NAME = 3 * GT_PYTHON_WORD,
	TYPE_SIZE = 4 * GT_PYTHON_WORD,
	TYPE_FLAGS = 21 * GT_PYTHON_WORD,
};
enum {
	UNICODE_COMPACT = 1 << 5,
	UNICODE_ASCII = 1 << 6,
	INT_SUBCLASS = 1 << 24,
	TYPE_SUBCLASS_BIT = 31,
};

enum {
	POOL_BYTES = 16 << 10,
	MOST_ATTRIBUTES = 1024,
	LARGEST_BYTES = 1 << 20,
};

void gt_python_heap_init(struct gt_python_heap *heap, const struct gt_peek *peek,
			 const struct gt_python_layout *layout)
{
	*heap = (struct gt_python_heap){ peek, layout,
					 g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void gt_python_heap_clear(struct gt_python_heap *heap)
{
	g_clear_pointer(&heap->types, g_hash_table_unref);
}

/* The type of every metatype is `type`, whose own type is itself. */
static struct gt_python_type *read_type(const struct gt_peek *peek, uint64_t address)
{
	uint64_t metatype = gt_python_word(peek, address + OBJECT_TYPE);
	uint64_t root = gt_python_word(peek, metatype + OBJECT_TYPE);
	if (!root || gt_python_word(peek, root + OBJECT_TYPE) != root ||
	    !(gt_python_word(peek, metatype + TYPE_FLAGS) >> TYPE_SUBCLASS_BIT & 1))
		return NULL;
	struct gt_python_type *type = g_new0(struct gt_python_type, 1);
	type->address = address;
	type->size = gt_python_word(peek, address + TYPE_SIZE);
	type->flags = gt_python_word(peek, address + TYPE_FLAGS);
	type->is_metatype = type->flags >> TYPE_SUBCLASS_BIT & 1;
	uint64_t name = gt_python_word(peek, address + TYPE_NAME);
	for (size_t i = 0; i + 1 < sizeof type->name && (!i || type->name[i - 1]); i++)
		type->name[i] = (char)gt_peek_number(peek, name + i, 1);
	return type;
}

/*
 * A freed object starts with zero or with a pointer, where a live one has its count. In 32 bits the
 * two overlap, but the pointer leads to the next free block of the same pool.
 */
static bool is_freed(uint64_t object, uint64_t first_word)
{
	if (GT_PYTHON_WORD == 4)
		return !first_word || (first_word ^ object) < POOL_BYTES;
	return !first_word || first_word - (UINT64_C(1) << 32) < (UINT64_C(1) << 47);
}

const struct gt_python_type *gt_python_type_of(const struct gt_python_heap *heap, uint64_t object)
{
	uintptr_t head[2];
	if (object % GT_PYTHON_WORD || !gt_peek_bytes(heap->peek, object, head, sizeof head) ||
	    is_freed(object, head[0]) || head[1] % GT_PYTHON_WORD)
		return NULL;
	void *type;
	if (!g_hash_table_lookup_extended(heap->types, GSIZE_TO_POINTER(head[1]), NULL, &type)) {
		type = read_type(heap->peek, head[1]);
		g_hash_table_insert(heap->types, GSIZE_TO_POINTER(head[1]), type);
	}
	return type;
}

bool gt_python_is(const struct gt_python_heap *heap, uint64_t object, const char *type_name)
{
	const struct gt_python_type *type = gt_python_type_of(heap, object);
	return type && g_str_equal(type->name, type_name);
}

char *gt_python_text(const struct gt_python_heap *heap, uint64_t object)
{
	uint64_t length = gt_python_word(heap->peek, object + OBJECT_SIZE);
	uint64_t state = gt_peek_number(heap->peek, object + UNICODE_STATE, 1);
	size_t width = state >> 2 & 7;
	if (!(state & UNICODE_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    length > UINT32_MAX)
		return NULL;
	uint64_t data = object + (state & UNICODE_ASCII ? heap->layout->ascii_text
							: heap->layout->compact_text);
	GString *text = g_string_new(NULL);
	for (uint64_t i = 0; i < MIN(length, GT_MAX_NAME_BYTES); i++) {
		gunichar character = (gunichar)gt_peek_number(heap->peek, data + i * width, width);
		g_string_append_unichar(text, character && g_unichar_validate(character) ? character
											 : 0xfffd);
	}
	return g_string_free(text, FALSE);
}

bool gt_python_c_text_is(const struct gt_python_heap *heap, uint64_t address, const char *text)
{
	char found[64];
	size_t size = strlen(text) + 1;
	return size <= sizeof found && gt_peek_bytes(heap->peek, address, found, size) &&
	       memcmp(found, text, size) == 0;
}

bool gt_python_text_is(const struct gt_python_heap *heap, uint64_t object, const char *text)
{
	return gt_python_word(heap->peek, object + OBJECT_SIZE) == strlen(text) &&
	       gt_python_c_text_is(heap, object + heap->layout->ascii_text, text);
}

uint8_t *gt_python_bytes(const struct gt_python_heap *heap, uint64_t object, uint64_t most,
			 size_t *size)
{
	uint64_t length = gt_python_length(heap, object, MIN(most, LARGEST_BYTES));
	g_autofree uint8_t *copy =
		gt_python_is(heap, object, "bytes") ? g_malloc(length + 1) : NULL;
	if (!copy || !gt_peek_bytes(heap->peek, object + BYTES_DATA, copy, length))
		return NULL;
	*size = length;
	return g_steal_pointer(&copy);
}

uint64_t gt_python_length(const struct gt_python_heap *heap, uint64_t sequence, uint64_t most)
{
	uint64_t length = gt_python_word(heap->peek, sequence + OBJECT_SIZE);
	return MIN(length, most);
}

/* From 3.14 a tuple keeps its hash before its items. */
uint64_t gt_python_tuple_item(const struct gt_python_heap *heap, uint64_t tuple, uint64_t index)
{
	return gt_python_word(heap->peek,
			      tuple + FIRST_ITEM +
				      (index + (heap->layout->minor >= 14)) * GT_PYTHON_WORD);
}

uint64_t gt_python_list_item(const struct gt_python_heap *heap, uint64_t list, uint64_t index)
{
	return gt_python_word(heap->peek, gt_python_word(heap->peek, list + FIRST_ITEM) +
						  index * GT_PYTHON_WORD);
}

int64_t gt_python_small_int(const struct gt_python_heap *heap, uint64_t object)
{
	const struct gt_python_type *type = gt_python_type_of(heap, object);
	if (!type || !(type->flags & INT_SUBCLASS))
		return GT_ABSENT;
	// Zero has no digits. From 3.12 their count is shifted past three bits of flags.
	uint64_t digits = gt_python_word(heap->peek, object + OBJECT_SIZE) >>
			  (heap->layout->minor >= 12 ? 3 : 0);
	if (heap->layout->digit_bytes == sizeof(uint32_t))
		return digits ? gt_peek_int(heap->peek, object + FIRST_ITEM) : 0;
	// Up to 3.10, a 32-bit build has digits of 15 bits. The count has the number's sign.
	int64_t count = (intptr_t)digits;
	uint64_t high = ABS(count) > 1 ? gt_peek_number(heap->peek, object + FIRST_ITEM + 2, 2) : 0;
	return count ? (int64_t)(high << 15 | gt_peek_number(heap->peek, object + FIRST_ITEM, 2))
		     : 0;
}

struct entries {
	uint64_t first_key, stride, count;
};

static struct entries entries_of(const struct gt_python_heap *heap, uint64_t keys)
{
	const struct gt_peek *peek = heap->peek;
	if (heap->layout->minor < 11) {
		uint64_t size = gt_python_word(peek, keys + GT_PYTHON_WORD);
		uint64_t indices = size * (size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4);
		return (struct entries){ keys + 6 * GT_PYTHON_WORD + indices, 3 * GT_PYTHON_WORD,
					 gt_python_word(peek, keys + 4 * GT_PYTHON_WORD) };
	}
	uint64_t indices = UINT64_C(1) << gt_peek_number(peek, keys + GT_PYTHON_WORD + 1, 1) % 32;
	uint64_t count = keys + 2 * GT_PYTHON_WORD + 8; // Past the sizes, the kind and the version.
	uint64_t hash =
		gt_peek_number(peek, keys + GT_PYTHON_WORD + 2, 1) == 0 ? GT_PYTHON_WORD : 0;
	return (struct entries){ count + GT_PYTHON_WORD + indices + hash, 2 * GT_PYTHON_WORD + hash,
				 gt_python_word(peek, count) };
}

/* The values lie beside their keys, unless @p values points to an array of them. */
static void add_items(const struct gt_python_heap *heap, uint64_t keys, uint64_t values,
		      uint64_t most, GArray *items)
{
	struct entries entries = entries_of(heap, keys);
	uint64_t values_header = heap->layout->minor >= 13 ? GT_PYTHON_WORD : 0;
	for (uint64_t i = 0; i < MIN(entries.count, most); i++) {
		uint64_t key = entries.first_key + i * entries.stride;
		struct gt_python_item item = { gt_python_word(heap->peek, key),
					       gt_python_word(heap->peek,
							      values ? values + values_header +
									       i * GT_PYTHON_WORD
								     : key + GT_PYTHON_WORD) };
		if (item.value)
			g_array_append_val(items, item);
	}
}

void gt_python_dict_items(const struct gt_python_heap *heap, uint64_t dict, uint64_t most,
			  GArray *items)
{
	const struct gt_python_type *type = gt_python_type_of(heap, dict);
	uint64_t keys = dict + heap->layout->dict_keys;
	if (type && type->flags & GT_PYTHON_DICT)
		add_items(heap, gt_python_word(heap->peek, keys),
			  gt_python_word(heap->peek, keys + GT_PYTHON_WORD), most, items);
}

/* An instance has a dict, or just values whose keys its class keeps. 3.11 to 3.13 each differ. */
void gt_python_attributes(const struct gt_python_heap *heap, uint64_t object, GArray *items)
{
	const struct gt_peek *peek = heap->peek;
	const struct gt_python_layout *layout = heap->layout;
	const struct gt_python_type *type = gt_python_type_of(heap, object);
	if (!type)
		return;
	if (layout->minor < 11 || !(type->flags & GT_PYTHON_MANAGED_DICT)) {
		int64_t offset =
			(intptr_t)gt_python_word(peek, type->address + layout->type_dict_offset);
		if (offset > 0)
			gt_python_dict_items(heap, gt_python_word(peek, object + (uint64_t)offset),
					     MOST_ATTRIBUTES, items);
		return;
	}
	uint64_t dict = gt_python_word(peek, object - 3 * GT_PYTHON_WORD), values = 0;
	if (dict && dict % 2 == 0)
		gt_python_dict_items(heap, dict, MOST_ATTRIBUTES, items);
	else if (layout->minor == 11)
		values = gt_python_word(peek, object - 4 * GT_PYTHON_WORD);
	else if (layout->minor == 12)
		values = dict ? dict + 1 : 0;
	else if (type->flags & GT_PYTHON_INLINE_VALUES)
		values = object + type->size;
	if (values)
		add_items(heap, gt_python_word(peek, type->address + layout->type_cached_keys),
			  values, MOST_ATTRIBUTES, items);
}

uint64_t gt_python_find_item(const struct gt_python_heap *heap, const GArray *items,
			     const char *name)
{
	for (unsigned i = 0; i < items->len; i++)
		if (gt_python_text_is(heap, gt_python_item_at(items, i)->key, name))
			return gt_python_item_at(items, i)->value;
	return 0;
}

uint64_t gt_python_find_key(const GArray *items, uint64_t key)
{
	for (unsigned i = 0; i < items->len; i++)
		if (gt_python_item_at(items, i)->key == key)
			return gt_python_item_at(items, i)->value;
	return 0;
}

uint64_t gt_python_attribute(const struct gt_python_heap *heap, uint64_t object, const char *name)
{
	g_autoptr(GArray) items = gt_python_items_new();
	gt_python_attributes(heap, object, items);
	return gt_python_find_item(heap, items, name);
}
