#ifndef GT_ATTACH_H
#define GT_ATTACH_H
#include "common/error.h"
#include "common/target/descriptors.h"
#include "inspector/model/snapshot.h"

enum gt_depth {
	GT_DEPTH_THREADS, /**< Stacks and waits. */
	GT_DEPTH_RUNTIME, /**< And the runtime's steps, resources and cluster. */
};

/** Take one look at a live process and append it to @p snapshot. On failure nothing is added. */
struct gt_process *gt_attach(struct gt_snapshot *snapshot, int pid, enum gt_depth depth,
			     struct gt_holders *holders, GError **error);

/** Append what anyone may know about @p pid without reading its memory. */
struct gt_process *gt_attach_identity(struct gt_snapshot *snapshot, int pid, GError **error);

#endif
