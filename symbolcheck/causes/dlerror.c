#include "symbolcheck/causes/dlerror.h"

#include <string.h>

#include "common/base/paste.h"
#include "common/base/text.h"
#include "common/elf/demangle.h"
#include "common/installed/framework_files.h"

#define SYMBOL_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
	MOST_WRAPS = 64
};

/* Earlier rows win. In a summary, @ stands for the pattern's first field. */
static const struct message {
	const char *pattern, *id, *summary, *advice;
} messages[] = {
	{ "libtensorflow_framework.so%s: cannot open shared object file", "runtime-soname-skew",
	  "The plugin needs libtensorflow_framework.so@, which this TensorFlow does not have, or "
	  "has not loaded yet.",
	  "Import TensorFlow first. If that is done, rebuild the plugin against this TensorFlow." },
	{ "version %*%w' not found (required by", "symbol-version",
	  "A library is older than the one that the plugin was linked with.",
	  "Run opcheck on the plugin to see which copy of the library is used, and whether a newer "
	  "one is at hand." },
	{ "wrong ELF class: ELFCLASS%d", "wrong-architecture",
	  "The library is @-bit, and the process is not.",
	  "Get or build it for the processor of the runtime." },
	{ "cannot allocate memory in static TLS block", "static-tls",
	  "Static thread-local storage has run out.",
	  "Load that library at the start with LD_PRELOAD, or compile it with "
	  "`-ftls-model=global-dynamic`." },
	{ "invalid ELF header", "library-unusable",
	  "The file is no Linux library: often a linker script, a Git LFS pointer or a build for "
	  "macOS.",
	  "Run opcheck on it to learn what it is." },
	{ ": file too short", "library-unusable",
	  "The file is empty, cut short, or a link that was copied as text.",
	  "Copy or download it again." },
	{ "cannot enable executable stack", "executable-stack",
	  "The library asks for an executable stack, which this system refuses.",
	  "Link it with `-Wl,-z,noexecstack`, or run `patchelf --clear-execstack` on it." },
	{ "File already exists in database: %w", "duplicate-proto",
	  "@ was registered twice with one protobuf.",
	  "Leave its .pb.cc out of the plugin, and use the runtime's." },
	{ "version %w of the Protocol Buffer runtime library", "protobuf-version-skew",
	  "Code that was generated for protobuf @ met another version of the library.",
	  "Generate and compile the plugin with the runtime's version of protobuf." },
	{ "op with name %w", "duplicate-op", "The op @ is registered twice.",
	  "Register it once: see that its REGISTER_OP is in one source file, and in one plugin." },
	// Last, as TensorFlow logs this for each of CUDA's libraries and then does without them.
	{ "cannot open shared object file", "library-not-found",
	  "The loader did not find a library, or found only one for another processor.",
	  "Install it, or put its directory in LD_LIBRARY_PATH. If the file is there, run opcheck "
	  "on it." },
};

static char *fill(const char *words, const char *field)
{
	GString *text = g_string_new(words);
	g_string_replace(text, "@", field, 0);
	return g_string_free(text, FALSE);
}

struct gt_finding *gt_dlerror_explain(const char *text)
{
	for (const struct message *known = messages; known < messages + G_N_ELEMENTS(messages);
	     known++) {
		g_autoptr(GRegex) pattern = gt_paste_regex_new(known->pattern);
		g_autoptr(GMatchInfo) match = NULL;
		if (!g_regex_match(pattern, text, 0, &match))
			continue;
		g_autofree char *field = gt_match_text(match, 1);
		g_autofree char *summary = fill(known->summary, field);
		return gt_finding_printf(known->id, GT_SEVERITY_ERROR, g_strdup(known->advice),
					 "%s", summary);
	}
	return NULL;
}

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
	g_autoptr(GRegex) pattern = gt_paste_regex_new(format);
	g_autoptr(GMatchInfo) match = NULL;
	int end;
	return g_regex_match(pattern, text, 0, &match) &&
			       g_match_info_fetch_pos(match, 0, NULL, &end)
		       ? text + end
		       : NULL;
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
	g_autoptr(GRegex) pattern = gt_paste_regex_new(": undefined symbol");
	g_autoptr(GMatchInfo) match = NULL;
	int end;
	if (!g_regex_match(pattern, text, 0, &match) ||
	    !g_match_info_fetch_pos(match, 0, &end, NULL))
		return gt_text_capture(text, "required by ([^)\\n]+)\\)");
	int start = end;
	while (start > 0 && end - start < PATH_MAX && !strchr(" :'\"", text[start - 1]))
		start--;
	g_autofree char *wrapped = g_strndup(text + start, (size_t)(end - start));
	g_autofree char *path = gt_text_capture(wrapped, "(?s)^([./].*)");
	g_auto(GStrv) lines = g_strsplit(path ? path : wrapped, "\n", -1);
	return end > start ? g_strjoinv("", lines) : NULL;
}
