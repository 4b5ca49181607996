/* Which vertices lie on a cycle, in time proportional to the size of the graph. */
#ifndef GT_CYCLES_H
#define GT_CYCLES_H
#include "inspector/analyze/graph/graph.h"

/** Set `is_on_cycle` in all that @p root leads to, which must have been expanded. */
void gt_cycles_mark(struct gt_vertex *root);

#endif
