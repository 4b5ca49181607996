/* Findings as SARIF 2.1.0, with all the properties that GitHub's code scanning requires. */
#ifndef GT_REPORT_SARIF_H
#define GT_REPORT_SARIF_H
#include "ui/report/report.h"

/** One test, as CI counts them: a plugin, or one check of an image. Its members are borrowed. */
struct gt_case {
	const char *name;
	const GPtrArray *findings;
};

/** @p cases holds struct gt_case. The gaps become notifications. */
char *gt_sarif_text(const char *program, const GArray *cases, const GPtrArray *gaps);

#endif
