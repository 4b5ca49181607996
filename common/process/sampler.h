/* Taking a sample of every thread of a process or core. */
#ifndef GT_PROCESS_SAMPLER_H
#define GT_PROCESS_SAMPLER_H
#include "common/process/sample.h"

/** Called while the thread is not moving. Called again if it turns out to have moved. */
typedef void (*gt_sample_hook)(const struct gt_sample *sample, void *data);

/** Sample all threads, the main one first. Those that exit meanwhile are left out. */
GPtrArray *gt_sample_threads(struct gt_target *target, gt_sample_hook hook, void *data);

/** The system call, stack pointer and PC of a thread. False if it is running. */
bool gt_sample_blocked_call(int pid, int tid, struct gt_syscall *call,
			    struct gt_registers *registers);

/** A hash that stays the same during one wait, even if a signal restarts the call. */
uint64_t gt_syscall_digest(const struct gt_syscall *call, const struct gt_registers *registers);

#endif
