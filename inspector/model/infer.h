/* What follows from a saved process or a runtime's report, though it is not spelt out. */
#ifndef GT_INFER_H
#define GT_INFER_H
#include "inspector/model/snapshot.h"

/**
 * Find the nodes that are dead, or have run silently; count what is outstanding; join the records
 * of one resource; and tell from frames what kind of object each thread waits for. Changes nothing
 * the second time.
 */
void gt_process_infer(struct gt_process *process);

/** Whether input @p slot of @p node is known to get no value. */
bool gt_input_is_dead(const struct gt_step *step, const struct gt_node *node, unsigned slot);

#endif
