/* opcheck's reports, as text and as JSON. */
#ifndef GT_OPCHECK_VIEW_H
#define GT_OPCHECK_VIEW_H
#include "symbolcheck/causes/explain.h"
#include "symbolcheck/imports/imports.h"
#include "ui/report/report.h"

/** @p findings is the result of gt_batch_findings(). */
void gt_view_batch(struct gt_page *page, const struct gt_batch *batch, const GPtrArray *findings);
json_t *gt_view_batch_json(const struct gt_batch *batch, const GPtrArray *findings);

/** @p findings is the result of gt_imports_report_findings(). */
void gt_view_imports(struct gt_page *page, const struct gt_imports_report *report,
		     const GPtrArray *findings);
json_t *gt_view_imports_json(const struct gt_imports_report *report, const GPtrArray *findings);

/** The `modules` of that report alone. */
json_t *gt_view_modules_json(const struct gt_imports_report *report);

void gt_view_explanation(struct gt_page *page, const struct gt_explanation *explanation,
			 const GPtrArray *gaps);
json_t *gt_view_explanation_json(const struct gt_explanation *explanation, const GPtrArray *gaps);

#endif
