#ifndef GT_WRITER_H
#define GT_WRITER_H
#include "inspector/model/snapshot.h"

/** Returns the snapshot as JSON Lines. The caller frees the text. */
char *gt_snapshot_write(const struct gt_snapshot *snapshot);

#endif
