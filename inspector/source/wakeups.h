/* Tell meaningless wakeups from those that may be work, in a job that was just watched. */
#ifndef GT_WAKEUPS_H
#define GT_WAKEUPS_H
#include "inspector/model/snapshot.h"

/** Mark a polling thread as sleeping, even if the last look caught it awake. */
void gt_wakeups_find_pollers(struct gt_process *process);

/**
 * Whether the look @p later, in which nothing has finished, met a thread in the instant between two
 * waits. Another look would then show what the thread waits for.
 */
bool gt_wakeups_is_caught_awake(const struct gt_process *earlier, const struct gt_process *later);

/** Set `woke_in_vain` in the threads of the live @p snapshot. True if any has it. */
bool gt_wakeups_find_vain(struct gt_snapshot *snapshot);

/**
 * Set `was_interrupted` if all threads have woken at once in the last @p within_ns, as when gdb or
 * py-spy lets go of them. Then read their times blocked again, so that those span the whole look.
 */
void gt_wakeups_find_interruption(struct gt_process *process, int64_t within_ns);

#endif
