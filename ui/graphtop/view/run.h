/* The report of `graphtop run`: the diagnosis, how the job ended, and every stack. */
#ifndef GT_VIEW_RUN_H
#define GT_VIEW_RUN_H
#include "ui/graphtop/view/why.h"

struct gt_run_end {
	int64_t timeout_ns; /**< What ran out, or 0 if the command ended by itself. */
	int wait_status;
	bool was_instrumented;
};

/** A job that has ended with no error in sight is not idle: say what is known of it instead. */
void gt_run_conclude(struct gt_diagnosis *diagnosis, const struct gt_run_end *end);

void gt_view_run(struct gt_page *page, const struct gt_diagnosis *diagnosis,
		 const struct gt_run_end *end);
json_t *gt_view_run_json(const struct gt_diagnosis *diagnosis, const struct gt_run_end *end);

#endif
