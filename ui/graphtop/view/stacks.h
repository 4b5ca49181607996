#ifndef GT_VIEW_STACKS_H
#define GT_VIEW_STACKS_H
#include "inspector/model/snapshot.h"
#include "ui/report/report.h"

void gt_view_stacks(struct gt_page *page, const struct gt_snapshot *snapshot);
json_t *gt_view_stacks_json(const struct gt_snapshot *snapshot);

void gt_view_process_stacks(struct gt_page *page, const struct gt_process *process);
json_t *gt_view_process_stacks_json(const struct gt_process *process);

/* These complete the report on a job that may be gone by the time that somebody reads it. */
void gt_view_add_stacks(struct gt_page *page, const struct gt_snapshot *snapshot);
void gt_view_add_stacks_json(json_t *report, const struct gt_snapshot *snapshot);

#endif
