/*
 * One pass over the text looks for the first few characters of all formats at once. A format's
 * regex runs only where those are found.
 */
#include "common/base/paste_search.h"

#include <stdlib.h>
#include <string.h>

enum {
	BUCKET_BITS = 12
};

struct gt_paste_search {
	const char *const *formats;
	struct gt_regex *regexes[GT_MOST_FORMATS]; /**< Each is compiled when it is first needed. */
	/** A key holds the last characters that were not white space, in lower case. */
	uint64_t keys[GT_MOST_FORMATS], key_mask;
	unsigned key_length;
	uint8_t folded[256], shifts[256];   /**< Both are 0 for white space. */
	uint64_t buckets[1 << BUCKET_BITS]; /**< The set of formats whose keys have this hash. */
};

/* Returns where the conversion at @p format ends. */
static const char *add_field(GString *pattern, const char *format, bool is_wrapped)
{
	char *letter;
	long width = strtol(format + 1, &letter, 10);
	const char *set = *letter == 'd' ? "\\d" : *letter == 'x' ? "[0-9a-f]" : "\\S";
	if (*letter == 's' || *letter == '*')
		g_string_append_printf(pattern, "(%s.{0,200}?%s)", *letter == '*' ? "?:" : "",
				       is_wrapped ? "(?:\\n.{0,100}?)?" : "");
	else if (width)
		g_string_append_printf(pattern, is_wrapped ? "((?:%s\\n?){%ld})" : "(%s{%ld})", set,
				       width);
	else if (!letter[1])
		g_string_append_printf(pattern, "(%s{1,256})", set);
	else if (is_wrapped)
		g_string_append_printf(pattern, "(%s{1,256}?(?:\\n%s{1,256}?)?\\n?)", set, set);
	else
		g_string_append_printf(pattern, "(%s{1,256}?)", set);
	return letter;
}

static void add_format(GString *pattern, const char *format, bool is_wrapped)
{
	for (; *format; format++) {
		if (*format == '%')
			format = add_field(pattern, format, is_wrapped);
		else if (*format == ' ')
			g_string_append(pattern, "\\s{0,16}+");
		else
			g_string_append_printf(pattern, "\\Q%c\\E%s", *format,
					       is_wrapped || !format[1] ? "\\n?+" : "");
	}
}

/* Most lines are whole, and a pattern for those alone is much faster, so that comes first. */
static struct gt_regex *compile(const char *format)
{
	g_autoptr(GString) pattern = g_string_new("(?i)(?|");
	add_format(pattern, format, false);
	g_string_append_c(pattern, '|');
	add_format(pattern, format, true);
	return gt_regex_new(g_string_append_c(pattern, ')')->str, true);
}

static size_t bucket_of(uint64_t key)
{
	return gt_digest(0, key) >> (64 - BUCKET_BITS);
}

static uint64_t key_with(const struct gt_paste_search *search, uint64_t key, char next)
{
	return key << search->shifts[(uint8_t)next] | search->folded[(uint8_t)next];
}

/* Returns how many characters of the format's leading text went into @p key. */
static unsigned make_key(const struct gt_paste_search *search, const char *format, uint64_t *key)
{
	unsigned length = 0;
	for (*key = 0; *format && *format != '%' && length < search->key_length; format++) {
		length += *format != ' ';
		*key = key_with(search, *key, *format);
	}
	return length;
}

struct gt_paste_search *gt_paste_search_new(const char *const *formats, size_t count)
{
	struct gt_paste_search *search = g_new0(struct gt_paste_search, 1);
	search->formats = formats;
	for (int i = 1; i < 256; i++) {
		search->folded[i] = g_ascii_isspace(i) ? 0 : (uint8_t)g_ascii_tolower((char)i);
		search->shifts[i] = search->folded[i] ? 8 : 0;
	}
	search->key_length = sizeof(uint64_t);
	for (size_t i = 0; i < count; i++)
		search->key_length = make_key(search, formats[i], &(uint64_t){ 0 });
	g_assert(count <= GT_MOST_FORMATS && search->key_length > 0);
	search->key_mask = UINT64_MAX >> (64 - 8 * search->key_length);
	for (size_t i = 0; i < count; i++) {
		make_key(search, formats[i], &search->keys[i]);
		search->buckets[bucket_of(search->keys[i])] |= UINT64_C(1) << i;
	}
	return search;
}

void gt_paste_search_free(struct gt_paste_search *search)
{
	for (size_t i = 0; search && i < GT_MOST_FORMATS; i++)
		gt_regex_free(search->regexes[i]);
	g_free(search);
}

void gt_paste_search_narrow(struct gt_paste_search *search, size_t count)
{
	for (size_t i = count; i < GT_MOST_FORMATS; i++)
		search->buckets[bucket_of(search->keys[i])] &= ~(UINT64_C(1) << i);
}

/* Tries the formats that have @p key, whose last character is at @p last. */
static int try_formats(struct gt_paste_search *search, uint64_t key, const char *last,
		       const char *end, struct gt_match *ret)
{
	const char *start = NULL;
	for (uint64_t set = search->buckets[bucket_of(key)]; set; set &= set - 1) {
		int i = __builtin_ctzll(set);
		if (search->keys[i] != key)
			continue;
		if (!start) {
			start = last;
			for (unsigned left = search->key_length - 1; left > 0;)
				left -= search->folded[(uint8_t) * --start] != 0;
		}
		if (!search->regexes[i])
			search->regexes[i] = compile(search->formats[i]);
		if (gt_regex_match(search->regexes[i], start, (size_t)(end - start), ret))
			return i;
	}
	return GT_ABSENT;
}

int gt_paste_search_find(struct gt_paste_search *search, const char *text, const char *end,
			 struct gt_match *ret)
{
	const uint64_t mask = search->key_mask;
	for (uint64_t recent = 0; text < end; text++) {
		recent = key_with(search, recent, *text);
		if (G_LIKELY(!search->buckets[bucket_of(recent & mask)]) ||
		    !search->folded[(uint8_t)*text])
			continue;
		int format = try_formats(search, recent & mask, text, end, ret);
		if (format != GT_ABSENT)
			return format;
	}
	return GT_ABSENT;
}

bool gt_paste_find(const char *text, const char *format, struct gt_match *ret)
{
	g_autoptr(gt_paste_search) search = gt_paste_search_new(&format, 1);
	return gt_paste_search_find(search, text, text + strlen(text), ret) != GT_ABSENT;
}
