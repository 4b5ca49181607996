/* Writing a copy of the slots as a snapshot. docs/protocol.md describes the records. */
#ifndef GT_SLOTS_EMIT_H
#define GT_SLOTS_EMIT_H
#include "common/freestanding/slots/copy.h"
#include "common/freestanding/slots/json.h"

enum gt_slots_extent {
	GT_SLOTS_ACTIVITY,
	GT_SLOTS_ALL_GRAPHS, /**< Also the graphs that no step is running, and the kernels. */
};

/** Uses spare fields of @p copy as scratch. @p source is what the process record will say. */
void gt_slots_emit(const struct gt_slots_copy *copy, enum gt_slots_extent extent,
		   const char *source, struct gt_outbuf *out);

#endif
