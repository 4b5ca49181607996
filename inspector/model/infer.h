/* What follows from an instrumented runtime's reports, though it does not spell it out. */
#ifndef GT_INFER_H
#define GT_INFER_H
#include "inspector/model/snapshot.h"

/**
 * Find the nodes that are dead, or have run silently; count what is outstanding; and join the
 * records of one resource. Changes nothing the second time.
 */
void gt_process_infer(struct gt_process *process);

/** Whether input @p slot of @p node is known to get no value. */
bool gt_input_is_dead(const struct gt_step *step, const struct gt_node *node, unsigned slot);

#endif
