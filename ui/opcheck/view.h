/* opcheck's reports, as text and as JSON. */
#ifndef GT_OPCHECK_VIEW_H
#define GT_OPCHECK_VIEW_H
#include "symbolcheck/causes/explain.h"
#include "ui/report/report.h"

/** @p findings is the result of gt_batch_findings(). */
void gt_view_batch(struct gt_page *page, const struct gt_batch *batch, const GPtrArray *findings);
json_t *gt_view_batch_json(const struct gt_batch *batch, const GPtrArray *findings);

void gt_view_explanation(struct gt_page *page, const struct gt_explanation *explanation,
			 const GPtrArray *gaps);
json_t *gt_view_explanation_json(const struct gt_explanation *explanation, const GPtrArray *gaps);

#endif
