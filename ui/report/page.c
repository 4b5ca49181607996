#include "ui/report/page.h"

#include "common/base/text.h"

enum {
	MOST_COLUMNS = 8,
	WIDEST_COLUMN = 48
};

bool gt_output_is_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool gt_wants_colour(int fd)
{
	const char *no_colour = g_getenv("NO_COLOR");
	return gt_output_is_terminal(fd) && !(no_colour && *no_colour);
}

void gt_page_init(struct gt_page *page)
{
	*page = (struct gt_page){ g_string_new(NULL), gt_wants_colour(STDOUT_FILENO) };
}

void gt_page_clear(struct gt_page *page)
{
	g_string_free(page->text, TRUE);
}

void gt_page_put(struct gt_page *page, enum gt_style style, const char *format, ...)
{
	static const char *const codes[] = { NULL, "1", "2", "1;31", "1;33", "1;32" };
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *text = gt_text_printable(raw);
	if (page->colour && style != GT_PLAIN)
		g_string_append_printf(page->text, "\033[%sm%s\033[0m", codes[style], text);
	else
		g_string_append(page->text, text);
}

void gt_page_end_line(struct gt_page *page)
{
	g_string_append_c(page->text, '\n');
}

void gt_page_table(struct gt_page *page, const char *indent, const GPtrArray *rows)
{
	int widths[MOST_COLUMNS] = { 0 };
	gt_each(void, row, rows)
		for (char **cells = row, **cell = cells; cell[0] && cell[1]; cell++) {
			int width = gt_text_width(*cell);
			widths[cell - cells] = MAX(widths[cell - cells], MIN(width, WIDEST_COLUMN));
		}
	gt_each(void, row, rows) {
		gt_page_put(page, GT_PLAIN, "%s", indent);
		for (char **cells = row, **cell = cells; *cell; cell++) {
			int padding = widths[cell - cells] - gt_text_width(*cell);
			gt_page_put(page, GT_PLAIN, "%s%*s", *cell,
				    cell[1] && widths[cell - cells] ? MAX(padding, 0) + 2 : 0, "");
		}
		gt_page_end_line(page);
	}
}

char **gt_page_row(char **cells)
{
	g_assert(g_strv_length(cells) <= MOST_COLUMNS);
	return g_memdup2(cells, (g_strv_length(cells) + 1) * sizeof *cells);
}

GPtrArray *gt_page_rows_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}
