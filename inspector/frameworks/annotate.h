#ifndef GT_FRAMEWORKS_ANNOTATE_H
#define GT_FRAMEWORKS_ANNOTATE_H
#include "inspector/model/snapshot.h"

/**
 * Derive the facts of model/facts.h from the names in @p process, whatever its source. Call it
 * again after changing those names.
 */
void gt_process_annotate(struct gt_process *process);

#endif
