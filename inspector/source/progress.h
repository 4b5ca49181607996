/* Telling from two looks at a process what work has finished between them. */
#ifndef GT_PROGRESS_H
#define GT_PROGRESS_H
#include "inspector/model/snapshot.h"

/** Mark the calls, waits, steps and resources that have moved on. @p later must have its counts. */
void gt_progress_compare(const struct gt_process *earlier, struct gt_process *later);

/** Whether a call or wait in @p later may as well be one of many short ones as a lasting one. */
bool gt_progress_has_doubt(const struct gt_process *earlier, const struct gt_process *later);

/** Mark those calls and waits as finished whose threads a third look finds elsewhere. */
void gt_progress_add_glance(const struct gt_process *earlier, struct gt_process *later,
			    const struct gt_process *glance);

#endif
