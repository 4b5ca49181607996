/* A core file as a snapshot. */
#ifndef GT_CORE_H
#define GT_CORE_H
#include "common/base/error.h"
#include "inspector/model/snapshot.h"

bool gt_path_is_elf(const char *path);

/** Append the process in the core file @p path to @p snapshot. */
bool gt_snapshot_read_core(struct gt_snapshot *snapshot, const char *path, GError **error);

#endif
