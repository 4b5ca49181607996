#ifndef GT_RT_GRAPHS_H
#define GT_RT_GRAPHS_H
#include "runtime/slots.h"

void gt_slot_describe_attributes(struct gt_outbuf *out, const struct gt_rt_attribute *attributes,
				 uint32_t count);

/** Drop a reference; the last one frees the graph. */
void gt_slot_graph_release(struct gt_slot_graph *graph);

/** Free a step, live or failed, and release its graph. */
void gt_slot_step_release(struct gt_slot_step *step);

#endif
