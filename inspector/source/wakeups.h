/* Tell meaningless wakeups from those that may be work, in a job that was just watched. */
#ifndef GT_WAKEUPS_H
#define GT_WAKEUPS_H
#include "inspector/model/snapshot.h"

/** Mark a polling thread as sleeping, even if the last look caught it awake. */
void gt_wakeups_find_pollers(struct gt_process *process);

/** Set `woke_in_vain` in the threads of the live @p snapshot. True if any has it. */
bool gt_wakeups_find_vain(struct gt_snapshot *snapshot);

#endif
