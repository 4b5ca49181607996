/* Derive what a saved process or a runtime's report implies but does not state. */
#ifndef GT_INFER_H
#define GT_INFER_H
#include "inspector/model/snapshot.h"

/**
 * Mark the nodes that are dead or ran unreported, count the outstanding nodes, merge the records of
 * each resource, and tell from its frames what each thread waits for. A second call does nothing.
 */
void gt_process_infer(struct gt_process *process);

/** Whether input @p slot of @p node is known to get no value. */
bool gt_step_input_is_dead(const struct gt_step *step, const struct gt_node *node, unsigned slot);

#endif
