/* A baseline is an earlier JSON report. The defects that it lists do not fail a later run. */
#ifndef GT_PREFLIGHT_BASELINE_H
#define GT_PREFLIGHT_BASELINE_H
#include "symbolcheck/board/report.h"

#define GT_BOARD_REPORT_FORMAT "boardcheck"
enum {
	GT_BASELINE_VERSION = 1
};

json_t *gt_baseline_read(const char *path, GError **error);

/** Mark a defect as known if @p baseline lists it for all its files, as at least as severe. */
void gt_baseline_apply(const json_t *baseline, struct gt_board_report *report);

#endif
