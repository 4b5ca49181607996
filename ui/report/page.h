/* Text for a terminal or a pipe. Control characters that are put on a page are escaped. */
#ifndef GT_PAGE_H
#define GT_PAGE_H
#include "common/base/base.h"

enum gt_style {
	GT_PLAIN,
	GT_BOLD,
	GT_DIM,
	GT_RED,
	GT_YELLOW,
	GT_GREEN
};

struct gt_page {
	GString *text;
	bool colour;
};

/**
 * Whether @p fd is a terminal that understands escape sequences. Colour also needs NO_COLOR unset.
 */
bool gt_output_is_terminal(int fd);
bool gt_wants_colour(int fd);

/** Start an empty page, in colour if standard output wants that. */
void gt_page_init(struct gt_page *page);
void gt_page_clear(struct gt_page *page);
typedef struct gt_page gt_page;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_page, gt_page_clear)

void gt_page_put(struct gt_page *page, enum gt_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void gt_page_end_line(struct gt_page *page);
#define gt_page_line(page, ...) (gt_page_put(page, __VA_ARGS__), gt_page_end_line(page))

/** Rows are NULL-terminated string vectors; all columns but the last are aligned. */
void gt_page_table(struct gt_page *page, const char *indent, const GPtrArray *rows);

/** A row for gt_page_table(), which takes ownership of the cells. */
#define GT_ROW(...) gt_page_row((char *[]){ __VA_ARGS__, NULL })
char **gt_page_row(char **cells);
GPtrArray *gt_page_rows_new(void);

#endif
