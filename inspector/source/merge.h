/* Joining what a runtime reports about itself with what was seen of it from outside. */
#ifndef GT_MERGE_H
#define GT_MERGE_H
#include "inspector/model/snapshot.h"

/** Move what is needed from @p reported into @p seen, which is a live process on this host. */
void gt_merge_report(struct gt_process *seen, struct gt_process *reported);

/** Merge into a process that is not live. @p tids maps the runtime's tids to those of @p seen. */
void gt_merge_report_by(struct gt_process *seen, struct gt_process *reported, GHashTable *tids);

#endif
