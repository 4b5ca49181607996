/* The report of `graphtop run`: the diagnosis, how the job ended, and every stack. */
#ifndef GT_VIEW_RUN_H
#define GT_VIEW_RUN_H
#include "inspector/supervise/run_outcome.h"
#include "ui/graphtop/view/why.h"

void gt_view_run(struct gt_page *page, const struct gt_diagnosis *diagnosis,
		 const struct gt_run_outcome *outcome);
json_t *gt_view_run_json(const struct gt_diagnosis *diagnosis,
			 const struct gt_run_outcome *outcome);

#endif
