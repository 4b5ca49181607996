#include "common/base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
	LONG_TEXT_BYTES = 64 << 10
};

struct gt_bom gt_text_bom(const void *bytes, size_t length)
{
	static const char *const marks[] = {
		[GT_UTF8] = "\xef\xbb\xbf", [GT_UTF16_LE] = "\xff\xfe", [GT_UTF16_BE] = "\xfe\xff"
	};
	for (unsigned i = 0; i < G_N_ELEMENTS(marks); i++)
		if (length >= strlen(marks[i]) && memcmp(bytes, marks[i], strlen(marks[i])) == 0)
			return (struct gt_bom){ i, strlen(marks[i]) };
	return (struct gt_bom){ GT_UTF8, 0 };
}

/* PowerShell saves text as UTF-16. g_convert() needs iconv's modules, which static programs lack.
 */
void gt_text_decode(GString *bytes)
{
	struct gt_bom bom = gt_text_bom(bytes->str, bytes->len);
	g_string_erase(bytes, 0, (gssize)bom.length);
	size_t count = bytes->len / sizeof(gunichar2);
	if (bom.encoding == GT_UTF8 || !count)
		return;
	g_autofree gunichar2 *units = g_memdup2(bytes->str, bytes->len);
	for (size_t i = 0; i < count; i++) {
		gunichar2 unit = bom.encoding == GT_UTF16_BE ? GUINT16_FROM_BE(units[i])
							     : GUINT16_FROM_LE(units[i]);
		units[i] = unit ? unit : ' '; // A NUL would end the conversion.
	}
	g_autofree char *text = g_utf16_to_utf8(units, (long)count, NULL, NULL, NULL);
	if (text)
		g_string_assign(bytes, text);
}

char *gt_text_repair(const char *text, gssize length)
{
	return g_utf8_make_valid(text, length);
}

int gt_text_character_width(gunichar character)
{
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int gt_text_width(const char *text)
{
	g_autofree char *printable = gt_text_printable(text);
	int width = 0;
	for (const char *at = printable; *at; at = g_utf8_next_char(at))
		width += gt_text_character_width(g_utf8_get_char(at));
	return width;
}

char *gt_text_printable(const char *text)
{
	size_t plain = 0;
	while (g_ascii_isprint(text[plain]))
		plain++;
	if (!text[plain])
		return g_memdup2(text, plain + 1);
	GString *out = g_string_new(NULL);
	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);
		if (!g_unichar_validate(character)) {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		GUnicodeType type = g_unichar_type(character);
		if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
		    type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR ||
		    character == 0xfffe || character == 0xffff) // XML has no such characters
			g_string_append_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x",
					       character);
		else
			g_string_append_unichar(out, character);
		text = g_utf8_next_char(text);
	}
	return g_string_free(out, FALSE);
}

char *gt_text_duration(int64_t ns)
{
	int64_t seconds = ns / GT_SECOND, minutes = seconds / 60, hours = minutes / 60;
	if (ns > 0 && ns < GT_MILLISECOND)
		return g_strdup_printf("%" PRId64 " us", MAX(ns / 1000, 1));
	if (seconds < 1)
		return g_strdup_printf("%" PRId64 " ms", ns / GT_MILLISECOND);
	if (minutes < 2)
		return g_strdup_printf("%" PRId64 " s", seconds);
	if (hours < 2)
		return g_strdup_printf("%" PRId64 " min", minutes);
	if (hours < 48)
		return g_strdup_printf("%" PRId64 " h %" PRId64 " min", hours, minutes % 60);
	return g_strdup_printf("%" PRId64 " days", hours / 24);
}

char *gt_text_list(const GPtrArray *items, unsigned most)
{
	GString *out = g_string_new(NULL);
	unsigned shown = MIN(items->len, most);
	for (unsigned i = 0; i < shown; i++) {
		if (i > 0)
			g_string_append(out, i + 1 == items->len ? " and " : ", ");
		g_string_append(out, items->pdata[i]);
	}
	if (shown < items->len)
		g_string_append_printf(out, " and %u more", items->len - shown);
	return g_string_free(out, FALSE);
}

const char *gt_text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

void gt_text_replace(char **text, char *owned)
{
	g_free(*text);
	*text = owned;
}

void gt_text_add_once(GPtrArray *strings, const char *text)
{
	if (!g_ptr_array_find_with_equal_func(strings, text, g_str_equal, NULL))
		g_ptr_array_add(strings, g_strdup(text));
}

char *gt_text_capture(const char *text, const char *pattern)
{
	if (!text)
		return NULL;
	// Generating code for a pattern pays only on a long text.
	bool is_long = strnlen(text, LONG_TEXT_BYTES) == LONG_TEXT_BYTES;
	g_autoptr(GRegex) regex = g_regex_new(
		pattern, G_REGEX_MULTILINE | G_REGEX_RAW | (is_long ? G_REGEX_OPTIMIZE : 0), 0,
		NULL);
	g_autoptr(GMatchInfo) match = NULL;
	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
