#include "inspector/decode/python/objects.h"

#include "common/base.h"
#include "common/limits.h"

// The same in every supported version.
enum {
	OBJECT_TYPE = 8,
	OBJECT_SIZE = 16,
	FIRST_DIGIT = 24,
	UNICODE_STATE = 32
};
enum {
	UNICODE_COMPACT = 1 << 5,
	UNICODE_ASCII = 1 << 6
};

enum {
	MOST_ATTRIBUTES = 4096
};

char *gt_python_text(const struct gt_python_heap *heap, uint64_t object)
{
	uint64_t length = gt_peek_word(heap->peek, object + OBJECT_SIZE);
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

struct entries {
	uint64_t first_key, stride, count;
};

static struct entries entries_of(const struct gt_python_heap *heap, uint64_t keys)
{
	const struct gt_peek *peek = heap->peek;
	if (heap->layout->minor < 11) {
		uint64_t size = gt_peek_word(peek, keys + GT_WORD);
		uint64_t indices = size * (size <= UINT8_MAX ? 1 : 2);
		return (struct entries){ keys + 6 * GT_WORD + indices, 3 * GT_WORD,
					 gt_peek_word(peek, keys + 4 * GT_WORD) };
	}
	uint64_t indices = UINT64_C(1) << gt_peek_number(peek, keys + GT_WORD + 1, 1) % 32;
	uint64_t hash = gt_peek_number(peek, keys + GT_WORD + 2, 1) == 0 ? GT_WORD : 0;
	return (struct entries){ keys + 4 * GT_WORD + indices + hash, 2 * GT_WORD + hash,
				 gt_peek_word(peek, keys + 3 * GT_WORD) };
}

/* An instance has a dict, or just values whose keys its class keeps. 3.11 to 3.13 each differ. */
static uint64_t find_storage(const struct gt_python_heap *heap, uint64_t object, uint64_t *values)
{
	const struct gt_peek *peek = heap->peek;
	const struct gt_python_layout *layout = heap->layout;
	uint64_t type = gt_peek_word(peek, object + OBJECT_TYPE);
	uint64_t dict = gt_peek_word(
		peek, layout->minor < 11
			      ? object + gt_peek_word(peek, type + layout->type_dict_offset)
			      : object - 3 * GT_WORD);
	if (dict && dict % 2 == 0) {
		*values = gt_peek_word(peek, dict + layout->dict_keys + GT_WORD);
		return gt_peek_word(peek, dict + layout->dict_keys);
	}
	if (layout->minor == 11)
		*values = gt_peek_word(peek, object - 4 * GT_WORD);
	else
		*values = layout->minor == 12 ? dict + 1 : object + 2 * GT_WORD;
	return layout->minor < 11 ? 0 : gt_peek_word(peek, type + layout->type_cached_keys);
}

uint64_t gt_python_attribute(const struct gt_python_heap *heap, uint64_t object, const char *name)
{
	uint64_t values;
	struct entries entries = entries_of(heap, find_storage(heap, object, &values));
	uint64_t values_header = heap->layout->minor >= 13 ? GT_WORD : 0;
	for (uint64_t i = 0; i < MIN(entries.count, MOST_ATTRIBUTES); i++) {
		uint64_t key = entries.first_key + i * entries.stride;
		g_autofree char *text = gt_python_text(heap, gt_peek_word(heap->peek, key));
		if (g_strcmp0(text, name) == 0)
			return gt_peek_word(heap->peek,
					    values ? values + values_header + i * GT_WORD
						   : key + GT_WORD);
	}
	return 0;
}

bool gt_python_is_true(const struct gt_python_heap *heap, uint64_t boolean)
{
	return gt_peek_int(heap->peek, boolean + FIRST_DIGIT) == 1;
}
