/* When one look is proof enough, and the watch can be left out. */
#ifndef GT_AT_REST_H
#define GT_AT_REST_H
#include "inspector/model/snapshot.h"

/**
 * Whether the single look @p snapshot, which took @p look_ns, shows a hang in which the kernel's
 * own record says that nothing has run for as long as a watch would take.
 */
bool gt_snapshot_proves_hang(const struct gt_snapshot *snapshot, int64_t look_ns,
			     int64_t patience_ns);

#endif
