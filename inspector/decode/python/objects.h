/* Reading Python's objects: types, text, tuples, dicts and attributes. */
#ifndef GT_PYTHON_OBJECTS_H
#define GT_PYTHON_OBJECTS_H
#include "common/base/base.h"
#include "common/freestanding/layout/peek.h"
#include "inspector/decode/python/layouts.h"

/** The size of a pointer. graphtop reads only a Python of its own word size. */
#define GT_PYTHON_WORD ((uint64_t)sizeof(void *))

static inline uint64_t gt_python_word(const struct gt_peek *peek, uint64_t address)
{
	return gt_peek_number(peek, address, GT_PYTHON_WORD);
}

struct gt_python_heap {
	const struct gt_peek *peek;
	const struct gt_python_layout *layout;
	GHashTable *types; /**< The types read so far, by address. */
};

void gt_python_heap_init(struct gt_python_heap *heap, const struct gt_peek *peek,
			 const struct gt_python_layout *layout);
void gt_python_heap_clear(struct gt_python_heap *heap);

/** Bits of tp_flags. */
enum {
	GT_PYTHON_INLINE_VALUES = 1 << 2,
	GT_PYTHON_MANAGED_DICT = 1 << 4,
	GT_PYTHON_HAS_REFERENCES = 1 << 14,
	GT_PYTHON_LIST = 1 << 25,
	GT_PYTHON_TUPLE = 1 << 26,
	GT_PYTHON_DICT = 1 << 29,
};

struct gt_python_type {
	uint64_t address, size, flags;
	bool is_metatype;
	char name[48];
};

/** The size of the header that every object starts with. */
#define GT_PYTHON_HEADER (2 * GT_PYTHON_WORD)

/** NULL if @p object does not look like a live object. */
const struct gt_python_type *gt_python_type_of(const struct gt_python_heap *heap, uint64_t object);

/** Whether the type of @p object has just that name. */
bool gt_python_is(const struct gt_python_heap *heap, uint64_t object, const char *type_name);

/** A str as UTF-8, or NULL. The caller frees it. */
char *gt_python_text(const struct gt_python_heap *heap, uint64_t object);
bool gt_python_text_is(const struct gt_python_heap *heap, uint64_t object, const char *text);

/** Whether the C string at @p address equals @p text. */
bool gt_python_c_text_is(const struct gt_python_heap *heap, uint64_t address, const char *text);

/** The first @p most bytes of a bytes object, and at most 1 MiB, or NULL. The caller frees them. */
uint8_t *gt_python_bytes(const struct gt_python_heap *heap, uint64_t object, uint64_t most,
			 size_t *size);

/** The length of a tuple or list, but at most @p most. */
uint64_t gt_python_length(const struct gt_python_heap *heap, uint64_t sequence, uint64_t most);
uint64_t gt_python_tuple_item(const struct gt_python_heap *heap, uint64_t tuple, uint64_t index);
uint64_t gt_python_list_item(const struct gt_python_heap *heap, uint64_t list, uint64_t index);

/** The lowest 30 bits of the magnitude of an int or bool, or GT_ABSENT for another object. */
int64_t gt_python_small_int(const struct gt_python_heap *heap, uint64_t object);

struct gt_python_item {
	uint64_t key, value;
};

static inline GArray *gt_python_items_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct gt_python_item));
}

static inline struct gt_python_item *gt_python_item_at(const GArray *items, unsigned index)
{
	return &g_array_index(items, struct gt_python_item, index);
}

/** The value whose key is the str @p name, or 0. */
uint64_t gt_python_find_item(const struct gt_python_heap *heap, const GArray *items,
			     const char *name);

/** The value whose key is the very object @p key, or 0. */
uint64_t gt_python_find_key(const GArray *items, uint64_t key);

/* Each of these appends struct gt_python_item to @p items. */
void gt_python_dict_items(const struct gt_python_heap *heap, uint64_t dict, uint64_t most,
			  GArray *items);
void gt_python_attributes(const struct gt_python_heap *heap, uint64_t object, GArray *items);

/** An instance's own attribute, or 0. */
uint64_t gt_python_attribute(const struct gt_python_heap *heap, uint64_t object, const char *name);

#endif
