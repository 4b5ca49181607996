/* A core file as a snapshot. */
#ifndef GT_CORE_H
#define GT_CORE_H
#include "common/base/input.h"
#include "inspector/model/snapshot.h"

/** Nothing is taken from the stream. */
bool gt_stream_is_elf(FILE *stream);

/** Append the process in the core file @p input to @p snapshot. */
bool gt_snapshot_read_core(struct gt_snapshot *snapshot, struct gt_input *input, GError **error);

#endif
