#ifndef GT_VIEW_PROCESSES_H
#define GT_VIEW_PROCESSES_H
#include "inspector/model/snapshot.h"
#include "ui/report/report.h"

/** Returns NULL if the pid is not known. */
json_t *gt_view_pid_json(const struct gt_process *process);

/** Identify a process, in the form that every JSON report uses. */
json_t *gt_view_process_json(const struct gt_process *process);

/** One line per process, with what it is doing. */
void gt_view_list(struct gt_page *page, const struct gt_snapshot *snapshot);
json_t *gt_view_list_json(const struct gt_snapshot *snapshot);

/** "in RunStep for 41 min". The caller frees it. */
char *gt_process_activity(const struct gt_process *process);

/** "rank 2", "loader worker 1", or "-" for a process that has no such name. The caller frees it. */
char *gt_view_task_cell(const struct gt_process *process);

#endif
