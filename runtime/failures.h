/* The most recent distinct failures, each with the first step that failed in that way. */
#ifndef GT_RT_FAILURES_H
#define GT_RT_FAILURES_H
#include "runtime/slots.h"

/**
 * Record a failed step, and take ownership of it. A NULL @p error means that the step ended with no
 * value for an output or a send.
 */
void gt_slot_failure_add_step(struct gt_slot_step *step, const struct gt_rt_error *error);

/** Record a failed call. Returns its bit in `recovered_failures`, or 0 for an expected error. */
uint64_t gt_slot_failure_add_call(const struct gt_slot_call *call, const struct gt_rt_error *error);

#endif
