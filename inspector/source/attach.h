#ifndef GT_ATTACH_H
#define GT_ATTACH_H
#include "common/base/error.h"
#include "common/process/proc_index.h"
#include "common/process/target.h"
#include "inspector/decode/depth.h"
#include "inspector/model/snapshot.h"

/** Take one look at a live process and append it to @p snapshot. On failure nothing is added. */
struct gt_process *gt_attach(struct gt_snapshot *snapshot, int pid, enum gt_depth depth,
			     bool spare_threads, struct gt_proc_index *index, GError **error);

/** Fill in @p process from the threads and memory of @p target. A core has no @p index. */
void gt_attach_decode(struct gt_target *target, struct gt_process *process, enum gt_depth depth,
		      struct gt_proc_index *index);

/** Append what anyone may know about @p pid without reading its memory. */
struct gt_process *gt_attach_identity(struct gt_snapshot *snapshot, int pid, GError **error);

#endif
