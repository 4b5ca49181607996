/* What stacks alone tell: the kind of each wait, but not its cause, nor whether it lasts. */
#ifndef GT_SKETCH_H
#define GT_SKETCH_H
#include "inspector/model/snapshot.h"

/** Whether all that is known of @p process is a backtrace. */
bool gt_is_sketch(const struct gt_process *process);

/** Append a note for each kind of wait in @p process, the most telling first. */
void gt_sketch_explain(const struct gt_process *process, GPtrArray *findings);

#endif
