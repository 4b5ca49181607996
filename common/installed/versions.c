#include "common/installed/versions.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

#define OPERATOR_CHARACTERS "<>=!~"

enum {
	RELEASE_PARTS = 6,
	DEEPEST_MARKER = 32,
};

/* Returns how many numbers there are. */
static int read_release(const char *text, long parts[RELEASE_PARTS])
{
	int count = 0;
	for (char *end; count < RELEASE_PARTS && g_ascii_isdigit(*text); text = end + (*end == '.'))
		parts[count++] = strtol(text, &end, 10);
	return count;
}

static int compare(const long *a, const long *b, int count)
{
	for (int i = 0; i < count; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	return 0;
}

/* conda may leave out the operator, which then means "==". */
static bool clause_allows(const char *clause, const long *version)
{
	long bound[RELEASE_PARTS] = { 0 };
	int count = read_release(clause + strspn(clause, OPERATOR_CHARACTERS " "), bound);
	int order = compare(version, bound, strchr(clause, '*') ? count : RELEASE_PARTS);
	if (*clause == '~')
		return order >= 0 && compare(version, bound, count - 1) == 0;
	if (*clause == '!')
		return order != 0;
	if (*clause != '<' && *clause != '>')
		return order == 0;
	return order == 0 ? clause[1] == '=' : *clause == (order < 0 ? '<' : '>');
}

bool gt_version_is_in(const char *version, const char *range)
{
	long parts[RELEASE_PARTS] = { 0 };
	read_release(version, parts);
	g_auto(GStrv) choices = g_strsplit(range, "|", -1);
	bool is_in = !*choices;
	for (char **choice = choices; *choice && !is_in; choice++) {
		g_auto(GStrv) clauses = g_strsplit(*choice, ",", -1);
		is_in = true;
		for (char **clause = clauses; *clause; clause++)
			is_in &= !*g_strstrip(*clause) || clause_allows(*clause, parts);
	}
	return is_in;
}

char *gt_package_name_normal(const char *name, size_t length)
{
	GString *normal = g_string_new(NULL);
	for (size_t i = 0; i < length && name[i]; i++)
		if (!strchr("-_.", name[i]))
			g_string_append_c(normal, g_ascii_tolower(name[i]));
		else if (normal->len && normal->str[normal->len - 1] != '-')
			g_string_append_c(normal, '-');
	return g_string_free(normal, FALSE);
}

struct marker {
	const char *at;
	const struct gt_marker_facts *facts;
	int depth;
};

static bool take(struct marker *marker, const char *word)
{
	marker->at += strspn(marker->at, " \t");
	bool is_next = g_str_has_prefix(marker->at, word);
	marker->at += is_next ? strlen(word) : 0;
	return is_next;
}

static char *take_span(struct marker *marker, const char *characters)
{
	take(marker, "");
	size_t length = strspn(marker->at, characters);
	marker->at += length;
	return g_strndup(marker->at - length, length);
}

/* A quoted text, or the value of a variable. "extra" has many values, so it gives NULL. */
static char *take_value(struct marker *marker)
{
	if (take(marker, "'") || take(marker, "\"")) {
		const char *start = marker->at, *end = strchrnul(start, start[-1]);
		marker->at = end + (*end != '\0');
		return g_strndup(start, (size_t)(end - start));
	}
	const char *const variables[][2] = {
		{ "sys_platform", "linux" },
		{ "platform_system", "Linux" },
		{ "os_name", "posix" },
		{ "implementation_name", "cpython" },
		{ "platform_python_implementation", "CPython" },
		{ "platform_machine", marker->facts->machine },
		{ "python_version", marker->facts->python_version },
		{ "python_full_version", marker->facts->python_version },
	};
	g_autofree char *name = take_span(marker, G_CSET_a_2_z "_");
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		if (g_str_equal(name, variables[i][0]) && variables[i][1])
			return g_strdup(variables[i][1]);
	return g_str_equal(name, "extra") ? NULL : g_strdup("");
}

static bool take_comparison(struct marker *marker)
{
	g_autofree char *left = take_value(marker);
	bool is_negated = take(marker, "not"), is_search = take(marker, "in");
	g_autofree char *sign = take_span(marker, OPERATOR_CHARACTERS);
	g_autofree char *right = take_value(marker);
	if (!left || !right) {
		const char *given = left ? left : right;
		g_autofree char *extra = gt_package_name_normal(given ? given : "", SIZE_MAX);
		return g_ptr_array_find_with_equal_func(marker->facts->extras, extra, g_str_equal,
							NULL) == (*sign == '=');
	}
	if (is_search)
		return !strstr(right, left) == is_negated;
	g_autofree char *range = g_strconcat(sign, right, NULL);
	if (g_ascii_isdigit(*left) && g_ascii_isdigit(*right))
		return gt_version_is_in(left, range);
	return g_str_equal(left, right) ? *sign == '=' : *sign == '!';
}

static bool take_expression(struct marker *marker)
{
	if (++marker->depth > DEEPEST_MARKER)
		return false;
	bool any = false;
	do {
		bool all = true;
		do {
			bool is_nested = take(marker, "(");
			all &= is_nested ? take_expression(marker) : take_comparison(marker);
			all &= !is_nested || take(marker, ")");
		} while (take(marker, "and"));
		any |= all;
	} while (take(marker, "or"));
	marker->depth--;
	return any;
}

bool gt_marker_holds(const char *marker, const struct gt_marker_facts *facts)
{
	return take_expression(&(struct marker){ marker, facts, 0 });
}
