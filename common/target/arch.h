/* What reading a thread needs to know about the processor. */
#ifndef GT_ARCH_H
#define GT_ARCH_H
#include "common/target/target.h"

#ifndef __x86_64__
#error "graphtop reads x86-64 processes only"
#endif

#define GT_ARCH_NAME "x86_64"

/** DWARF register numbers. */
enum {
	GT_REG_FP = 6,
	GT_REG_SP = 7,
	GT_REG_PC = 16,
	GT_REG_COUNT
};

struct gt_registers {
	uint64_t value[GT_REG_COUNT];
	uint32_t known; /**< One bit per register. */
};

struct gt_syscall {
	int64_t number; /**< GT_ABSENT outside a system call. */
	uint64_t argument[6];
};

static inline void gt_register_set(struct gt_registers *registers, int number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1U << number;
}

static inline bool gt_register_known(const struct gt_registers *registers, uint64_t number)
{
	return number < GT_REG_COUNT && registers->known >> number & 1;
}

/** Of a thread that the calling thread holds in a ptrace stop. */
bool gt_arch_read_registers(int tid, struct gt_registers *registers, struct gt_syscall *syscall);

bool gt_arch_is_callee_saved(int number);

/** Whether the instruction before @p return_address certainly calls @p function. */
bool gt_arch_calls(struct gt_target *target, uint64_t return_address, uint64_t function);

/** Whether a call of any kind precedes @p address. */
bool gt_arch_is_return_address(struct gt_target *target, uint64_t address);

/** How much the prologue of @p function reserves for locals, besides the registers it pushes. */
uint64_t gt_arch_locals_size(struct gt_target *target, uint64_t function);

/** Whether the system call fails with EINTR if its thread is stopped and resumed. */
bool gt_arch_stop_interrupts(int64_t syscall);

#endif
