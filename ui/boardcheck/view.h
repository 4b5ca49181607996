/* boardcheck's report: as text and as JSON. */
#ifndef GT_BOARDCHECK_VIEW_H
#define GT_BOARDCHECK_VIEW_H
#include "symbolcheck/board/report.h"
#include "ui/report/report.h"

void gt_view_board_report(struct gt_page *page, const struct gt_board_report *report);
json_t *gt_view_board_report_json(const struct gt_board_report *report);

#endif
