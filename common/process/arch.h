/* What reading a live thread needs to know about the processor that we run on. */
#ifndef GT_ARCH_H
#define GT_ARCH_H
#include "common/process/target.h"

#if defined(__x86_64__)
#define GT_NATIVE (&gt_x86_64)
#define GT_NATIVE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define GT_NATIVE (&gt_arm64)
#define GT_NATIVE_MACHINE EM_AARCH64
#elif defined(__arm__)
#define GT_NATIVE (&gt_arm)
#define GT_NATIVE_MACHINE EM_ARM
#else
#error "graphtop reads x86-64 and ARM processes only"
#endif

/** Whether we run on ARM, or on an emulation of it. */
bool gt_arch_is_arm(void);

struct gt_syscall {
	int64_t number; /**< GT_ABSENT outside a system call. */
	uint64_t argument[6];
};

/** Read the registers of a thread that the calling thread holds in a ptrace stop. */
bool gt_arch_read_registers(int tid, struct gt_registers *registers, struct gt_syscall *syscall);

/** Convert a core's elf_gregset_t. A system call counts only if the thread was blocked in it. */
void gt_arch_dumped_registers(struct gt_target *target, const void *set,
			      struct gt_registers *registers, struct gt_syscall *syscall);

/** Map a 32-bit kernel's variant of a call, such as futex_time64, to the plain call. */
int64_t gt_arch_plain_syscall(int64_t syscall);

/** The size of each of the two fields in the call's timeout. */
uint64_t gt_arch_time_bytes(int64_t syscall);

/** Whether the system call goes on unnoticed if its thread is stopped and resumed. */
bool gt_arch_always_restarts(int64_t syscall);

#endif
