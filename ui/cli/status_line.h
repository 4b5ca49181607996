/* One line on standard error that tells how far the work is, if that is a terminal. */
#ifndef GT_CLI_STATUS_LINE_H
#define GT_CLI_STATUS_LINE_H

/** An empty @p text clears the line. */
void gt_status_line_show(const char *text);
void gt_status_line_show_count(unsigned done, unsigned total);

#endif
