#include "common/elf/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

enum {
	LONGEST_NAME = 64 << 10
};

static bool opens(char c)
{
	return c == '<' || c == '(' || c == '[';
}

static bool closes(char c)
{
	return c == '>' || c == ')' || c == ']';
}

/* The brackets of `operator<<` or `operator()` belong to the name. */
static size_t operator_length(const char *text)
{
	if (!g_str_has_prefix(text, "operator"))
		return 0;
	const char *sign = text + strlen("operator");
	if (g_str_has_prefix(sign, "()") || g_str_has_prefix(sign, "[]"))
		return (size_t)(sign - text) + 2;
	return (size_t)(sign - text) + strspn(sign, "<>=-");
}

/* Copy up to the first unmatched bracket, leaving out everything between matched ones. */
static char *without_brackets(const char *text)
{
	GString *out = g_string_new(NULL);
	for (int depth = 0; *text && depth >= 0;) {
		size_t length = MAX(operator_length(text), 1);
		if (opens(*text))
			depth++;
		else if (closes(*text))
			depth--;
		else if (depth == 0)
			g_string_append_len(out, text, (gssize)length);
		text += length;
	}
	g_string_replace(out, "::::", "::", 0); // where "(anonymous namespace)" stood
	g_string_replace(out, " const::", "::", 0);
	if (g_str_has_prefix(out->str, "::"))
		g_string_erase(out, 0, 2);
	return g_strchomp(g_string_free(out, FALSE));
}

/* A std::function thunk usually has its callable inlined, so the callable is the useful name. */
static const char *wrapped_callable(const char *name)
{
	if (!g_str_has_prefix(name, "std::_Function_handler<") ||
	    !g_str_has_suffix(name, "::_M_invoke"))
		return name;
	int depth = 0;
	for (const char *at = name; *at; at++) {
		depth += opens(*at) - closes(*at);
		if (depth == 1 && g_str_has_prefix(at, ", "))
			return at + 2;
	}
	return name;
}

struct output {
	GString *text;
	jmp_buf too_long;
};

/* A short symbol can expand to gigabytes, and only a jump makes the demangler stop. */
static void append_piece(const char *piece, size_t length, void *data)
{
	struct output *output = data;
	if (g_string_append_len(output->text, piece, (gssize)length)->len > LONGEST_NAME)
		longjmp(output->too_long, 1);
}

static bool demangle(const char *symbol, int options, GString *text)
{
	struct output output = { .text = text };
	if (setjmp(output.too_long))
		return false;
	return cplus_demangle_v3_callback(symbol, options, append_piece, &output);
}

GString *gt_demangle_full(const char *symbol)
{
	g_autoptr(GString) text = g_string_new(NULL);
	return demangle(symbol, DMGL_PARAMS | DMGL_VERBOSE, text) ? g_steal_pointer(&text) : NULL;
}

char *gt_demangle_short(const char *symbol)
{
	g_autofree char *bare = g_strndup(symbol, strcspn(symbol, ".@"));
	g_autoptr(GString) full = g_string_new(NULL);
	if (!demangle(bare, DMGL_NO_OPTS, full))
		return g_steal_pointer(&bare);
	return without_brackets(wrapped_callable(full->str));
}
