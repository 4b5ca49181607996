/* The output of gdb's `bt` or `thread apply all bt`, as people paste it. */
#ifndef GT_BACKTRACE_H
#define GT_BACKTRACE_H
#include "common/base/error.h"
#include "inspector/model/snapshot.h"

/**
 * Append the process in @p text, which gt_paste_clean() has cleaned. False if there is no frame.
 * The text is cut up while it is read.
 */
bool gt_backtrace_parse(struct gt_snapshot *snapshot, char *text, const char *name);

/** Like gt_snapshot_read(), but @p stream may hold a backtrace instead. */
bool gt_snapshot_or_backtrace_read(struct gt_snapshot *snapshot, FILE *stream, const char *name,
				   GError **error);

#endif
