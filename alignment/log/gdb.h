/* A bus error in a pasted gdb session. */
#ifndef GT_LOG_GDB_H
#define GT_LOG_GDB_H
#include "alignment/log/event.h"

/**
 * Call @p found for each stop at SIGBUS that the session shows to be about alignment. What the
 * others lack is added to @p gaps.
 */
void gt_gdb_events(const GString *text, gt_log_reader found, void *data, GPtrArray *gaps);

#endif
