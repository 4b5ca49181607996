#include "symbolcheck/causes/names.h"

#include <string.h>

#include "common/base/text.h"
#include "common/elf/demangle.h"

enum {
	MOST_WORDS = 512
};

static char *replace(const char *text, GRegex **compiled, const char *pattern, const char *with)
{
	if (!*compiled)
		*compiled = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	char *result = g_regex_replace(*compiled, text, -1, 0, with, 0, NULL);
	return result ? result : g_strdup(text);
}

char *gt_name_readable(const char *symbol)
{
	static GRegex *strings;
	g_autoptr(GString) full = gt_demangle_full(symbol);
	if (!full)
		return g_strdup(symbol);
	g_string_replace(full, " >", ">", 0);
	return replace(full->str, &strings,
		       "basic_(string|string_view)<char, std::(?:__1::)?char_traits<char>"
		       "(?:, std::(?:__1::)?allocator<char>)?>",
		       "\\1");
}

#define ABSEIL "absl::(?:lts_\\w+::)?"

static const struct {
	enum gt_spelling spelling;
	const char *pattern, *neutral;
} spellings[] = {
	{ GT_SPELLING_VERSION, "\\btsl::", "tensorflow::" },
	{ GT_SPELLING_VERSION, ABSEIL "StatusCode\\b", "tensorflow::error::Code" },
	{ GT_SPELLING_VERSION, ABSEIL "(Status|StatusOr)\\b", "tensorflow::\\1" },
	{ GT_SPELLING_VERSION, "\\btensorflow::StringPiece\\b", "std::string_view" },
	{ GT_SPELLING_VERSION, "\\bc10::(optional|string_view)\\b", "std::\\1" },
	{ GT_SPELLING_VERSION, "\\blong long\\b", "long" },
	{ GT_SPELLING_LIBCXX, "\\bstd::__1::", "std::" },
	{ GT_SPELLING_STRING_ABI, "__cxx11::|\\[abi:cxx11\\]", "" },
	{ GT_SPELLING_STANDARD, ABSEIL "(string_view|optional|variant|any)\\b", "std::\\1" },
	{ GT_SPELLING_ABSEIL, ABSEIL, "absl::" },
};

static char *neutral_except(const char *readable, enum gt_spelling kept)
{
	static GRegex *compiled[G_N_ELEMENTS(spellings)];
	char *text = g_strdup(readable);
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		if (spellings[i].spelling != kept)
			gt_text_replace(&text, replace(text, &compiled[i], spellings[i].pattern,
						       spellings[i].neutral));
	return text;
}

char *gt_name_neutral(const char *readable)
{
	return neutral_except(readable, GT_SPELLINGS);
}

enum gt_spelling gt_name_difference(const char *a, const char *b)
{
	for (enum gt_spelling spelling = 0; spelling < GT_SPELLING_ABSEIL; spelling++) {
		g_autofree char *left = neutral_except(a, spelling);
		g_autofree char *right = neutral_except(b, spelling);
		if (!g_str_equal(left, right))
			return spelling;
	}
	return GT_SPELLING_ABSEIL;
}

size_t gt_name_head_length(const char *readable)
{
	const char *at = strrchr(readable, ')');
	for (int depth = 0; at && at > readable; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return (size_t)(at - readable);
	}
	return strlen(readable);
}

struct gt_identifier gt_name_stem(const char *symbol, struct gt_identifier *owner)
{
	struct gt_identifier last = { "", 0 }, outer = last;
	bool is_mangled = symbol[0] == '_' && symbol[1] == 'Z';
	const char *at = is_mangled ? symbol + 2 + strspn(symbol + 2, "TIVSGtL") : "";
	bool is_nested = *at == 'N';
	if (is_nested)
		at += 1 + strspn(at + 1, "KRO");
	if (at[0] == 'S' && at[1] == 't')
		at += 2;
	while (g_ascii_isdigit(*at) && (is_nested || !last.length)) {
		size_t length = 0;
		while (g_ascii_isdigit(*at) && length < 10000)
			length = length * 10 + (size_t)(*at++ - '0');
		outer = last;
		last = (struct gt_identifier){ at, strnlen(at, length) };
		at += last.length;
	}
	if (owner)
		*owner = outer;
	return is_mangled ? last : (struct gt_identifier){ symbol, strlen(symbol) };
}

static bool is_in_namespace(const char *symbol, const char *mangled)
{
	return strncmp(symbol, "_Z", 2) == 0 &&
	       g_str_has_prefix(symbol + 2 + strspn(symbol + 2, "TIVSGNKRO"), mangled);
}

bool gt_name_is_protobuf(const char *symbol)
{
	return is_in_namespace(symbol, "6google8protobuf");
}

bool gt_name_is_abseil(const char *symbol)
{
	return is_in_namespace(symbol, "4absl") || g_str_has_prefix(symbol, "AbslInternal");
}

static GPtrArray *words_of(const char *text)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	for (size_t length; *text; text += length) {
		length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
		if (g_str_has_prefix(text, "[abi:"))
			length = strcspn(text, "]") + !!strchr(text, ']');
		length += g_str_has_prefix(text + length, "::") ? 2 : !length;
		if (words->len == MOST_WORDS)
			length = strlen(text);
		g_ptr_array_add(words, g_strndup(text, length));
	}
	return words;
}

char *gt_name_mark(const char *text, const char *other, const char *open, const char *close)
{
	g_autoptr(GPtrArray) ours = words_of(text), theirs = words_of(other);
	// The longest common subsequence of each pair of tails.
	size_t width = theirs->len + 1;
	g_autofree uint16_t *common = g_new0(uint16_t, (ours->len + 1) * width);
	for (size_t i = ours->len; i-- > 0;)
		for (size_t j = theirs->len; j-- > 0;) {
			uint16_t *cell = &common[i * width + j];
			*cell = g_str_equal(ours->pdata[i], theirs->pdata[j])
					? cell[width + 1] + 1
					: MAX(cell[width], cell[1]);
		}

	GString *marked = g_string_new(NULL);
	bool is_open = false;
	for (size_t i = 0, j = 0; i < ours->len; i++) {
		while (j < theirs->len && !g_str_equal(ours->pdata[i], theirs->pdata[j]) &&
		       common[i * width + j + 1] > common[(i + 1) * width + j])
			j++;
		bool is_shared = j < theirs->len && g_str_equal(ours->pdata[i], theirs->pdata[j]);
		if (is_shared == is_open)
			g_string_append(marked, is_open ? close : open);
		is_open = !is_shared;
		g_string_append(marked, ours->pdata[i]);
		j += is_shared;
	}
	return g_string_free(g_string_append(marked, is_open ? close : ""), FALSE);
}
