#include "inspector/model/compact.h"

#include <string.h>

#include "common/freestanding/limits.h"

/* Each function moves *at past what it accepts. The line's NUL is accepted by none. */

static bool take_fields(const char **at, const struct gt_record *record, void *object,
			bool is_first);

static bool take(const char **at, char wanted)
{
	bool is_there = **at == wanted;
	*at += is_there;
	return is_there;
}

static bool take_quoted(const char **at, const char *word)
{
	const char *next = *at;
	if (!take(&next, '"'))
		return false;
	while (*word && take(&next, *word))
		word++;
	if (*word || !take(&next, '"'))
		return false;
	*at = next;
	return true;
}

static bool take_number(const char **at, int64_t *ret)
{
	bool is_negative = take(at, '-');
	const char *start = *at;
	int64_t number = 0;
	for (; g_ascii_isdigit(**at) && number < GT_LARGEST_NUMBER / 10; ++*at)
		number = number * 10 + (**at - '0');
	*ret = is_negative ? -number : number;
	return *at > start && (*start != '0' || *at == start + 1);
}

static bool take_hex(const char **at, uint64_t *ret)
{
	if (!take(at, '"') || !take(at, '0') || !take(at, 'x') || !g_ascii_isxdigit(**at))
		return false;
	for (; g_ascii_isxdigit(**at) && !(*ret >> 60); ++*at)
		*ret = *ret << 4 | (unsigned)g_ascii_xdigit_value(**at);
	return take(at, '"');
}

static bool take_text(const char **at, char **ret)
{
	if (!take(at, '"'))
		return false;
	const char *start = *at, *end = start;
	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	*ret = g_strndup(start, (size_t)(end - start));
	*at = end;
	return take(at, '"');
}

static bool take_choice(const char **at, const char *const *choices, unsigned *ret)
{
	for (*ret = 0; choices[*ret]; ++*ret)
		if (take_quoted(at, choices[*ret]))
			return true;
	return false;
}

static bool take_numbers(const char **at, GArray *numbers)
{
	for (int64_t number; take(at, numbers->len ? ',' : '['); gt_number_add(numbers, number))
		if (!take_number(at, &number))
			return false;
	return numbers->len && take(at, ']');
}

static bool take_list(const char **at, const struct gt_record *record, GPtrArray *list)
{
	while (list->len < GT_MAX_MAP_ENTRIES && take(at, list->len ? ',' : '['))
		if (!take(at, '{') ||
		    !take_fields(at, record, gt_record_append(list, record), true))
			return false;
	return list->len && take(at, ']');
}

static bool take_value(const char **at, const struct gt_field *field, void *object)
{
	switch (field->type) {
	case GT_FIELD_NUMBER:
		return take_number(at, &GT_FIELD_OF(int64_t, object, field));
	case GT_FIELD_HEX:
		return take_hex(at, &GT_FIELD_OF(uint64_t, object, field));
	case GT_FIELD_FLAG:
		GT_FIELD_OF(bool, object, field) = true;
		return take(at, 't') && take(at, 'r') && take(at, 'u') && take(at, 'e');
	case GT_FIELD_TEXT:
		return take_text(at, &GT_FIELD_OF(char *, object, field));
	case GT_FIELD_CHOICE:
		return take_choice(at, field->choices, &GT_FIELD_OF(unsigned, object, field));
	case GT_FIELD_NUMBERS:
		return take_numbers(at, GT_FIELD_OF(GArray *, object, field));
	case GT_FIELD_LIST:
		return take_list(at, field->record, GT_FIELD_OF(GPtrArray *, object, field));
	case GT_FIELD_CHILDREN:
		break;
	}
	return false;
}

static bool take_fields(const char **at, const struct gt_record *record, void *object,
			bool is_first)
{
	for (const struct gt_field *field = record->fields; field->name; field++) {
		const char *next = *at;
		if ((is_first || take(&next, ',')) && take_quoted(&next, field->name)) {
			if (!take(&next, ':') || !take_value(&next, field, object))
				return false;
			*at = next;
			is_first = false;
		} else if (field->required) {
			return false;
		}
	}
	return take(at, '}');
}

void *gt_compact_read(const struct gt_record *record, const char *fields, const char *end)
{
	void *object = gt_record_new(record);
	if (take_fields(&fields, record, object, false) && fields + (*fields == '\r') == end)
		return object;
	record->free(object);
	return NULL;
}
