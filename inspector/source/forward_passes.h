/*
 * Nothing counts forward passes, and a few looks at an inference loop may all find it inside the
 * model, or all outside. So its Python frames are sampled between the looks, until a pass ends.
 */
#ifndef GT_SOURCE_FORWARD_PASSES_H
#define GT_SOURCE_FORWARD_PASSES_H
#include "inspector/model/snapshot.h"

typedef struct gt_forward_passes gt_forward_passes;
struct gt_forward_passes *gt_forward_passes_new(void);
void gt_forward_passes_free(struct gt_forward_passes *passes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_forward_passes, gt_forward_passes_free)

/** Also sample those threads of @p look that may be calling a model. */
void gt_forward_passes_follow(struct gt_forward_passes *passes, const struct gt_snapshot *look);

/** Returns whether some thread has still not been seen to end a pass. */
bool gt_forward_passes_sample(struct gt_forward_passes *passes);

/** Mark the threads of @p look that have ended a pass. */
void gt_forward_passes_mark(const struct gt_forward_passes *passes, struct gt_snapshot *look);

#endif
