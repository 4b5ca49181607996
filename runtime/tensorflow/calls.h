/* Calls into TensorFlow, and the distributed step that each waits for. */
#ifndef GT_PROBE_CALLS_H
#define GT_PROBE_CALLS_H
#include "runtime/tensorflow/invocation.h"

/** Make the captured call exactly once, and report it as its hook asks. */
void gt_around(struct gt_invocation *invocation);

extern uint64_t (*gt_real_count_feeds)(uint64_t request);
extern void (*gt_real_local_step_id)(uint64_t request, uint64_t id);
extern void (*gt_real_remote_step_id)(uint64_t request, uint64_t id);

uint64_t gt_on_count_feeds(uint64_t request);
void gt_on_local_step_id(uint64_t request, uint64_t id);
void gt_on_remote_step_id(uint64_t request, uint64_t id);

#endif
