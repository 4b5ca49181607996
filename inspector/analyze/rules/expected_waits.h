/* Waits that are part of how a job works. */
#ifndef GT_RULES_EXPECTED_WAITS_H
#define GT_RULES_EXPECTED_WAITS_H
#include "inspector/analyze/graph/stall.h"

/** Whether the waiter is a producer that has run ahead, or a thread that is meant to block. */
bool gt_stall_is_background(const struct gt_stall *stall);

/** Whether @p stall waits on a queue of its own process only for a signal, such as to stop. */
bool gt_stall_awaits_signal(const struct gt_stall *stall);

/** Whether @p stall, one of @p stalls, says nothing about the job's health. */
bool gt_stall_is_expected(const struct gt_stall *stall, const GPtrArray *stalls);

#endif
