#include "ui/graphtop/panes/line.h"

#include <string.h>

enum {
	FACT_WIDTH = 10
};

#define FORMATTED(text, format)                                                                    \
	va_list arguments;                                                                         \
	va_start(arguments, format);                                                               \
	char *(text) = g_strdup_vprintf(format, arguments);                                        \
	va_end(arguments)

static void piece_clear(void *piece)
{
	g_free(((struct gt_styled_text *)piece)->text);
}

GPtrArray *gt_lines_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void append(GPtrArray *lines, enum gt_style style, char *text)
{
	struct gt_styled_text piece = { style, text };
	g_array_append_val(lines->pdata[lines->len - 1], piece);
}

void gt_lines_take(GPtrArray *lines, enum gt_style style, char *text)
{
	GArray *line = g_array_new(FALSE, FALSE, sizeof(struct gt_styled_text));
	g_array_set_clear_func(line, piece_clear);
	g_ptr_array_add(lines, line);
	if (text)
		append(lines, style, text);
}

void gt_lines_add(GPtrArray *lines, enum gt_style style, const char *format, ...)
{
	FORMATTED(text, format);
	gt_lines_take(lines, style, text);
}

void gt_lines_put(GPtrArray *lines, enum gt_style style, const char *format, ...)
{
	FORMATTED(text, format);
	append(lines, style, text);
}

void gt_lines_fact(GPtrArray *lines, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	gt_lines_add(lines, GT_DIM, "%-*s ", FACT_WIDTH - 1, name);
	gt_lines_put(lines, GT_PLAIN, "%s", value);
}

void gt_lines_heading(GPtrArray *lines, const char *format, ...)
{
	FORMATTED(text, format);
	if (lines->len)
		gt_lines_take(lines, GT_PLAIN, NULL);
	gt_lines_take(lines, GT_BOLD, text);
}

bool gt_lines_contain(const GPtrArray *lines, const char *text)
{
	gt_each(GArray, line, lines)
		for (unsigned i = 0; i < line->len; i++)
			if (strcasestr(g_array_index(line, struct gt_styled_text, i).text, text))
				return true;
	return false;
}
