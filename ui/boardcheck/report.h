/* boardcheck's report: as text, as JSON, and that JSON again as a baseline. */
#ifndef GT_BOARDCHECK_REPORT_H
#define GT_BOARDCHECK_REPORT_H
#include "symbolcheck/board/report.h"
#include "ui/report/report.h"

/** The findings that the baseline does not have: of @p check, or with GT_CHECKS of all. */
GPtrArray *gt_board_report_findings(const struct gt_board_report *preflight, enum gt_check check);

/** "pass", "warn" or "fail"; NULL if it did not run. */
const char *gt_board_report_result(const struct gt_board_report *preflight, enum gt_check check);

void gt_view_board_report(struct gt_page *page, const struct gt_board_report *preflight);
json_t *gt_view_board_report_json(const struct gt_board_report *preflight);

json_t *gt_baseline_read(const char *path, GError **error);

/** Mark the defects that @p baseline has, no less severe and for all of their files. */
void gt_baseline_apply(const json_t *baseline, struct gt_board_report *preflight);

#define GT_BOARD_REPORT_FORMAT "boardcheck"

#endif
