#ifndef GT_VIEW_PROCESSES_H
#define GT_VIEW_PROCESSES_H
#include "inspector/model/snapshot.h"
#include "ui/report/report.h"

/** NULL if it is not known. */
json_t *gt_view_pid_json(const struct gt_process *process);

/** Who a process is, as every JSON report says it. */
json_t *gt_view_process_json(const struct gt_process *process);

/** One line per process, with what it is doing. */
void gt_view_list(struct gt_page *page, const struct gt_snapshot *snapshot);
json_t *gt_view_list_json(const struct gt_snapshot *snapshot);

/** "in RunStep for 41 min". The caller frees it. */
char *gt_process_activity(const struct gt_process *process);

#endif
