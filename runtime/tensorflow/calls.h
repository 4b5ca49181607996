/* Calls into TensorFlow, and the distributed step that each waits for. */
#ifndef GT_TFPROBE_CALLS_H
#define GT_TFPROBE_CALLS_H
#include "runtime/tensorflow/invocation.h"

/** Make the captured call exactly once, and report it as its hook asks. */
void gt_tfprobe_intercept(struct gt_tfprobe_invocation *invocation);

extern uint64_t (*gt_tfprobe_real_count_feeds)(uint64_t request);
extern void (*gt_tfprobe_real_local_step_id)(uint64_t request, uint64_t id);
extern void (*gt_tfprobe_real_remote_step_id)(uint64_t request, uint64_t id);

uint64_t gt_tfprobe_on_count_feeds(uint64_t request);
void gt_tfprobe_on_local_step_id(uint64_t request, uint64_t id);
void gt_tfprobe_on_remote_step_id(uint64_t request, uint64_t id);

#endif
