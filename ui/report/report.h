/* What all reports share: findings and gaps as JSON and text, and the exit status. */
#ifndef GT_REPORT_H
#define GT_REPORT_H
#include "common/base/finding.h"
#include "common/base/json.h"
#include "ui/report/page.h"

enum {
	GT_REPORT_VERSION = 1
};

enum gt_exit {
	GT_EXIT_FINE,
	GT_EXIT_PROBLEM,
	GT_EXIT_USAGE,
	GT_EXIT_CANNOT_INSPECT,
	GT_EXIT_INCOMPLETE,
};

json_t *gt_report_texts_json(const GPtrArray *texts);
json_t *gt_report_finding_json(const struct gt_finding *finding);

/** @p findings may be NULL. */
json_t *gt_report_json(const char *format, const GPtrArray *findings, const GPtrArray *gaps);

/** The caller frees the result. */
char *gt_json_report_text(json_t *owned);

void gt_report_put_json(struct gt_page *page, json_t *owned);
void gt_report_put_json_line(struct gt_page *page, json_t *owned);

/** Print the line "error: SUMMARY [ID]". */
void gt_report_summary(struct gt_page *page, const char *indent, const struct gt_finding *finding);

/** Print the summary line and the evidence. */
void gt_report_finding(struct gt_page *page, const char *indent, const struct gt_finding *finding);

/** Print the advice of one finding. The caller ends the last line. */
void gt_report_own_advice(struct gt_page *page, const char *indent, const char *advice);

/** Print a blank line and the advice of all errors and warnings. */
void gt_report_advice(struct gt_page *page, const GPtrArray *findings);

/** Print a blank line and up to @p most gaps, two lines each. */
void gt_report_gaps(struct gt_page *page, const GPtrArray *gaps, unsigned most);

/** The option that sets @p flag, a gboolean, for gt_report_exit(). */
#define GT_OPTION_STRICT(flag)                                                                     \
	{                                                                                          \
		"strict", 0, 0, G_OPTION_ARG_NONE, flag, "Exit with 1 on a warning too", NULL      \
	}

enum gt_exit gt_report_exit(const GPtrArray *findings, bool is_incomplete, bool strict);

#endif
