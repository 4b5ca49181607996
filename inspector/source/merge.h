/* Joining what a runtime reports about itself with what was seen of it from outside. */
#ifndef GT_MERGE_H
#define GT_MERGE_H
#include "inspector/model/snapshot.h"

/** @p seen is a live process on this host. Takes what it needs out of @p reported. */
void gt_merge_report(struct gt_process *seen, struct gt_process *reported);

/** For a process that is not live. @p tids maps the runtime's thread ids to those of @p seen. */
void gt_merge_report_by(struct gt_process *seen, struct gt_process *reported, GHashTable *tids);

#endif
