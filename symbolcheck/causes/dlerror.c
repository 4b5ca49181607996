#include "symbolcheck/causes/dlerror.h"

#include <string.h>

#include "common/base/paste_search.h"
#include "common/base/text.h"
#include "common/elf/demangle.h"

#define SYMBOL_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
	MOST_WRAPS = 64,
	LONGEST_MESSAGE = 4096,
};

static bool demangles(const char *symbol)
{
	g_autoptr(GString) full = gt_demangle_full(symbol);
	return full;
}

/* Whether the line that ends at @p end is as wide as any, and is not followed by a plain word. */
static bool was_wrapped(const char *text, const char *end)
{
	const char *before = memrchr(text, '\n', (size_t)(end - text));
	size_t width = (size_t)(end - (before ? before + 1 : text));
	for (size_t length; *text; text += length + (text[length] != '\0'))
		if ((length = strcspn(text, "\n")) > width)
			return false;
	size_t word = strspn(end + 1, SYMBOL_CHARACTERS);
	return strchr("\n'\",)", end[1 + word]) &&
	       (word < 3 || strspn(end + 1, G_CSET_a_2_z) < word);
}

/*
 * Reads a symbol that may be wrapped over lines. That it demangles does not prove it whole: half a
 * symbol may demangle, and so may one joined to a next line such as "done".
 */
static char *symbol_at(const char *text, const char *at)
{
	size_t length = strspn(at, SYMBOL_CHARACTERS);
	g_autoptr(GString) joined = g_string_new_len(at, (gssize)length);
	char *best = g_strdup(joined->str);
	for (int i = 0; i < MOST_WRAPS && at[length] == '\n'; i++) {
		if (demangles(joined->str) && !was_wrapped(text, at + length))
			break;
		at += length + 1;
		length = strspn(at, SYMBOL_CHARACTERS);
		if (demangles(g_string_append_len(joined, at, (gssize)length)->str))
			gt_text_replace(&best, g_strdup(joined->str));
	}
	return best;
}

static const char *after(const char *text, const char *format)
{
	struct gt_match match;
	return gt_paste_find(text, format, &match) ? match.fields[0].end : NULL;
}

char *gt_dlerror_symbol(const char *text)
{
	const char *start = text + strspn(text, " \n`'\"");
	const char *end = start + strspn(start, SYMBOL_CHARACTERS);
	const char *at = after(text, "undefined symbol: ");
	at = at ? at : after(text, "Symbol not found: _"); // macOS puts an underscore first
	g_autofree char *quoted = gt_text_capture(text, "undefined reference to [`'](.+)'");
	if (!at && quoted)
		return g_steal_pointer(&quoted);
	if (!at && (g_str_has_prefix(start, "_Z") || !end[strspn(end, " \n`'\"")]))
		at = start;
	if (!at)
		return gt_text_capture(start, "\\A([\\w:~<>]+::[^\\n]+)\\s*\\z");
	// c++filt may have been run over the whole log.
	char *demangled = gt_text_capture(at, "\\A((?:typeinfo for |vtable for )?\\w+::[^\\n]+)");
	return demangled || !strspn(at, SYMBOL_CHARACTERS) ? demangled : symbol_at(text, at);
}

char *gt_dlerror_plugin(const char *text)
{
	struct gt_match match;
	if (!gt_paste_find(text, ": undefined symbol", &match))
		return gt_text_capture(text, "required by ([^)\\n]+)\\)");
	ptrdiff_t end = match.fields[0].start - text, start = end;
	while (start > 0 && end - start < PATH_MAX && !strchr(" :'\"", text[start - 1]))
		start--;
	g_autofree char *wrapped = g_strndup(text + start, (size_t)(end - start));
	g_autofree char *path = gt_text_capture(wrapped, "(?s)^([./].*)");
	g_auto(GStrv) lines = g_strsplit(path ? path : wrapped, "\n", -1);
	return end > start ? g_strjoinv("", lines) : NULL;
}

char *gt_dlerror_symbol_version(const char *text)
{
	const char *symbol = after(text, "undefined symbol: ");
	g_autofree char *rest = symbol ? g_strndup(symbol, LONGEST_MESSAGE) : NULL;
	g_autofree char *comma = gt_text_capture(rest, "(?s)\\A[\\w\\n]++(,.*)");
	const char *version = comma ? after(comma, ", version ") : NULL;
	return version && version - comma <= (int)sizeof ",\n version \n"
		       ? gt_text_capture(version, "\\A([\\w.+-]*\\w)")
		       : NULL;
}
