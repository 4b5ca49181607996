#include "ui/cli/status_line.h"

#include "common/base/text.h"
#include "ui/report/page.h"

enum {
	BAR_COLUMNS = 30,
	MOST_COLUMNS = 79,
};

void gt_status_line_show(const char *text)
{
	if (!gt_output_is_terminal(STDERR_FILENO))
		return;
	g_autofree char *printable = gt_text_printable(text);
	g_autofree char *cut =
		g_utf8_substring(printable, 0, MIN(g_utf8_strlen(printable, -1), MOST_COLUMNS));
	(void)fprintf(stderr, "\r\033[K%s", cut);
}

void gt_status_line_show_count(unsigned done, unsigned total)
{
	if (done % (total / 100 + 1) && done != total)
		return;
	g_autofree char *bar = g_strnfill((uint64_t)done * BAR_COLUMNS / total, '#');
	g_autofree char *line =
		g_strdup_printf("[%-*s] %u of %u files", BAR_COLUMNS, bar, done, total);
	gt_status_line_show(line);
}
