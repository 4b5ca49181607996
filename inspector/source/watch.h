/* What the kernel counts of each thread between two looks at a process. */
#ifndef GT_WATCH_H
#define GT_WATCH_H
#include "inspector/model/snapshot.h"

/** Start counting the CPU time, wake-ups and bytes of the threads of live process @p pid. */
struct gt_watch *gt_watch_begin(int pid);
void gt_watch_free(struct gt_watch *watch);

/**
 * Write the counts so far into @p later. Call this after the look that produced @p later, so that a
 * thread with no wakeups is known to have been blocked throughout that look.
 */
void gt_watch_count(const struct gt_watch *watch, const struct gt_process *earlier,
		    struct gt_process *later);

#endif
