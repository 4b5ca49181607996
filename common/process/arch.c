#include "common/process/arch.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#ifdef __x86_64__
static void convert(struct user_regs_struct r, struct gt_registers *registers,
		    struct gt_syscall *syscall)
{
	*registers = (struct gt_registers){
		.value = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip },
		.known = (2U << gt_x86_64.pc) - 1,
	};
	*syscall = (struct gt_syscall){ MAX((int64_t)r.orig_rax, GT_ABSENT),
					{ r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9 } };
}

bool gt_arch_read_registers(int tid, struct gt_registers *registers, struct gt_syscall *syscall)
{
	struct user_regs_struct r;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
		return false;
	convert(r, registers, syscall);
	return true;
}

void gt_arch_dumped_registers(struct gt_target *target, const void *set,
			      struct gt_registers *registers, struct gt_syscall *syscall)
{
	// The kernel's own results for a call that is to be restarted.
	enum {
		FIRST_RESTART = 512,
		LAST_RESTART = 516
	};
	(void)target;
	struct user_regs_struct r;
	memcpy(&r, set, sizeof r);
	convert(r, registers, syscall);
	if (-r.rax != EINTR && (-r.rax < FIRST_RESTART || -r.rax > LAST_RESTART))
		syscall->number = GT_ABSENT;
}
#else
/* Before it stops a thread, an ARM kernel winds it back to the call that is to be restarted. */
static int64_t pending_syscall(uint32_t code, const unsigned long *r)
{
	if (GT_NATIVE == &gt_arm64)
		return code == 0xd4000001 ? (int64_t)r[8] : GT_ABSENT;
	bool is_thumb = r[gt_arm.pc + 1] & 0x20;
	return (is_thumb ? (uint16_t)code == 0xdf00 : code == 0xef000000) ? (int64_t)r[7]
									  : GT_ABSENT;
}

static void convert(const unsigned long *r, uint32_t code, struct gt_registers *registers,
		    struct gt_syscall *syscall)
{
	for (int number = 0; number <= GT_NATIVE->pc; number++)
		gt_register_set(registers, number, r[number]);
	*syscall = (struct gt_syscall){ pending_syscall(code, r),
					{ r[0], r[1], r[2], r[3], r[4], r[5] } };
}

bool gt_arch_read_registers(int tid, struct gt_registers *registers, struct gt_syscall *syscall)
{
	unsigned long r[GT_MOST_REGISTERS + 1];
	if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &(struct iovec){ r, sizeof r }) != 0)
		return false;
	convert(r, (uint32_t)ptrace(PTRACE_PEEKTEXT, tid, (void *)r[GT_NATIVE->pc], NULL),
		registers, syscall);
	return true;
}

void gt_arch_dumped_registers(struct gt_target *target, const void *set,
			      struct gt_registers *registers, struct gt_syscall *syscall)
{
	const unsigned long *r = set;
	convert(r, (uint32_t)gt_peek_int(&target->peek, r[GT_NATIVE->pc]), registers, syscall);
}
#endif

bool gt_arch_is_arm(void)
{
	return GT_NATIVE_MACHINE != EM_X86_64;
}

int64_t gt_arch_plain_syscall(int64_t syscall)
{
#ifdef __arm__
	static const int64_t seconds[][2] = {
		{ SYS_futex_time64, SYS_futex },
		{ SYS_clock_nanosleep_time64, SYS_clock_nanosleep },
		{ SYS_pselect6_time64, SYS_pselect6 },
		{ SYS_ppoll_time64, SYS_ppoll },
		{ SYS_rt_sigtimedwait_time64, SYS_rt_sigtimedwait },
		{ SYS_semtimedop_time64, SYS_semtimedop },
		{ SYS_fcntl64, SYS_fcntl },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++)
		if (seconds[i][0] == syscall)
			return seconds[i][1];
#endif
	return syscall;
}

uint64_t gt_arch_time_bytes(int64_t syscall)
{
	return gt_arch_plain_syscall(syscall) == syscall ? GT_NATIVE->word : sizeof(int64_t);
}

bool gt_arch_always_restarts(int64_t syscall)
{
	static const int64_t calls[] = {
		SYS_restart_syscall, SYS_futex,		SYS_nanosleep,
		SYS_clock_nanosleep, SYS_rt_sigsuspend, SYS_ppoll,
		SYS_pselect6,	     SYS_wait4,		SYS_waitid,
#ifdef __arm__
		SYS_pause,	     SYS_poll,		SYS__newselect,
#endif
	};
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i] == gt_arch_plain_syscall(syscall))
			return true;
	return false;
}
