/* Lines of styled text. They may hold any bytes; drawing them escapes what is unsafe. */
#ifndef GT_LINE_H
#define GT_LINE_H
#include "ui/report/page.h"

struct gt_styled_text {
	enum gt_style style;
	char *text;
};

/** Returns a list of lines, each a GArray of struct gt_styled_text. A table's row has a line per
 * cell. */
GPtrArray *gt_lines_new(void);

/** Start a line with this text. */
void gt_lines_add(GPtrArray *lines, enum gt_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/** Continue the last line. */
void gt_lines_put(GPtrArray *lines, enum gt_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/** Start a line with @p text, and take ownership of it. NULL makes an empty line. */
void gt_lines_take(GPtrArray *lines, enum gt_style style, char *text);

/** Add a line such as "Device    CPU:0", unless @p value is NULL or empty. */
void gt_lines_fact(GPtrArray *lines, const char *name, const char *value);

/** Add a heading, after an empty line unless it is the first line. */
void gt_lines_heading(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Whether any of @p lines contains @p text, ignoring case. */
bool gt_lines_contain(const GPtrArray *lines, const char *text);

#endif
