#ifndef GT_READER_H
#define GT_READER_H
#include "common/base/error.h"
#include "inspector/model/snapshot.h"

/**
 * Append the hosts and processes in @p stream, which holds one or more saved snapshots, to @p
 * snapshot. Errors start with @p name. On failure @p snapshot is unchanged.
 * @p annotate derives the facts of each process. It may be NULL if nothing is to be analysed.
 */
bool gt_snapshot_read(struct gt_snapshot *snapshot, FILE *stream, const char *name,
		      void (*annotate)(struct gt_process *process), GError **error);

#endif
