/* A thread of an ARM program that the calling thread holds in a ptrace stop. */
#ifndef GT_TRACEE_H
#define GT_TRACEE_H
#include "alignment/instruction/rewrite.h"

/** Without the vector registers unless @p with_vectors. False if it is gone, or not ARM. */
bool gt_tracee_read_cpu(int tid, struct gt_cpu *ret, bool with_vectors);

/** For a 32-bit thread. */
bool gt_tracee_write_cpu(int tid, const struct gt_cpu *cpu, bool with_vectors);

/** With the permissions that the thread itself has. */
struct gt_memory gt_tracee_memory(int tid);

/**
 * Rewrite the instruction that @p before was at, once the thread has been moved past it. The other
 * threads are left stopped, with an event to report. @p is_held turns false if this one has one
 * too, and must not be resumed.
 */
bool gt_tracee_rewrite(int tid, const struct gt_instruction *instruction,
		       const struct gt_cpu *before, bool *is_held);

#endif
