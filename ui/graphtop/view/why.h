#ifndef GT_VIEW_WHY_H
#define GT_VIEW_WHY_H
#include "inspector/analyze/diagnosis.h"
#include "ui/report/report.h"

/** The answer, the evidence, then what to do, in under 40 lines however large the job. */
void gt_view_why(struct gt_page *page, const struct gt_diagnosis *diagnosis);

/** Like gt_view_why(), but with nothing left out. */
void gt_view_why_whole(struct gt_page *page, const struct gt_diagnosis *diagnosis);

/** The first line of the report: the verdict, its age and the summary. */
void gt_view_headline(struct gt_page *page, const struct gt_diagnosis *diagnosis);

/** The words between the verdict and its age. */
const char *gt_view_age_lead(const struct gt_diagnosis *diagnosis);

json_t *gt_view_why_json(const struct gt_diagnosis *diagnosis);

#endif
