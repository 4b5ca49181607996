/* The most recent kinds of failure, each with the first step that failed so. */
#ifndef GT_RT_FAILURES_H
#define GT_RT_FAILURES_H
#include "runtime/slots.h"

/** Takes over @p step. With no @p error, it left an output or a send without a value. */
void gt_failure_of_step(struct gt_slot_step *step, const struct gt_rt_error *error);

/** Returns the failure's bit in `overcome`, or 0 if it was not kept. */
uint64_t gt_failure_of_call(const struct gt_slot_call *call, const struct gt_rt_error *error);

#endif
