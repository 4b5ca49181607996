/* A thread of an ARM program that the calling thread holds in a ptrace stop. */
#ifndef GT_TRACEE_H
#define GT_TRACEE_H
#include "alignment/instruction/rewrite.h"

/** Read the thread's registers. False if it is gone, or is not an ARM thread. */
bool gt_tracee_read_cpu(int tid, struct gt_arm_cpu *ret, bool with_vectors);

/** Set the registers of a 32-bit thread. */
bool gt_tracee_write_cpu(int tid, const struct gt_arm_cpu *cpu, bool with_vectors);

/** Access to the thread's memory, with the permissions that the thread itself has. */
struct gt_arm_memory gt_tracee_memory(int tid);

/**
 * Rewrite the instruction that @p before was at, once the thread has been moved past it. The other
 * threads are left stopped, with an event to report. @p is_held turns false if this one has one
 * too, and must not be resumed.
 */
bool gt_tracee_rewrite(int tid, const struct gt_instruction *instruction,
		       const struct gt_arm_cpu *before, bool *is_held);

#endif
