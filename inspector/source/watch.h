/* Telling what moved between two looks at a process. */
#ifndef GT_WATCH_H
#define GT_WATCH_H
#include "inspector/model/snapshot.h"

/** Start counting the CPU time and wake-ups of the threads of live process @p pid. */
struct gt_watch *gt_watch_begin(int pid);
void gt_watch_free(struct gt_watch *watch);

/** Stop counting. Call it before the second look, which may itself wake threads. */
void gt_watch_end(struct gt_watch *watch);

/** Count on after a look that saw @p seen, without the wake-ups that it caused by stopping. */
void gt_watch_resume(struct gt_watch *watch, const struct gt_process *seen);

/** Write into @p later what the watch counted and how it differs from @p earlier. */
void gt_watch_compare(const struct gt_watch *watch, const struct gt_process *earlier,
		      struct gt_process *later);

/** Whether a call in @p later may as well be one of many as the one that @p earlier shows. */
bool gt_watch_has_doubt(const struct gt_process *earlier, const struct gt_process *later);

/** Mark those doubtful calls as finished whose threads a third look finds outside the runtime. */
void gt_watch_add_glance(const struct gt_process *earlier, struct gt_process *later,
			 const struct gt_process *glance);

#endif
