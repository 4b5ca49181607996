/* Telling from two looks at a process what work has finished between them. */
#ifndef GT_PROGRESS_H
#define GT_PROGRESS_H
#include "inspector/model/snapshot.h"

/** Mark the calls, waits, steps and resources that moved. Call gt_watch_count() first. */
void gt_progress_compare(const struct gt_process *earlier, struct gt_process *later);

/** Whether a call or wait in @p later could be either one long one or one of many short ones. */
bool gt_progress_has_doubt(const struct gt_process *earlier, const struct gt_process *later);

/** Mark a call or wait as finished if the @p extra look finds its thread elsewhere. */
void gt_progress_add_look(const struct gt_process *earlier, struct gt_process *later,
			  const struct gt_process *extra);

#endif
