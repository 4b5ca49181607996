#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "common/target/arch.h"

enum {
	MOST_THUNKS = 3,
	PROLOGUE_BYTES = 64,
	LONGEST_CALL = 7
};

bool gt_arch_read_registers(int tid, struct gt_registers *registers, struct gt_syscall *syscall)
{
	struct user_regs_struct r;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
		return false;
	*registers = (struct gt_registers){
		.value = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip },
		.known = (1U << GT_REG_COUNT) - 1,
	};
	*syscall = (struct gt_syscall){ MAX((int64_t)r.orig_rax, GT_ABSENT),
					{ r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9 } };
	return true;
}

bool gt_arch_is_callee_saved(int number)
{
	return number == 3 || number == GT_REG_FP || (number >= 12 && number <= 15);
}

static bool skip(const struct gt_peek *peek, uint64_t *address, const char *code)
{
	char found[8];
	size_t length = strlen(code);
	if (!gt_peek_bytes(peek, *address, found, length) || memcmp(found, code, length) != 0)
		return false;
	*address += length;
	return true;
}

static uint64_t relative(const struct gt_peek *peek, uint64_t operand)
{
	return operand + 4 + (uint64_t)(int64_t)gt_peek_int(peek, operand);
}

/* Where a PLT entry, or a function that only passes the call on, jumps to. */
static uint64_t thunk_destination(const struct gt_peek *peek, uint64_t at)
{
	skip(peek, &at, "\xf3\x0f\x1e\xfa");	 // endbr64
	skip(peek, &at, "\x55\x48\x89\xe5\x5d"); // an empty frame
	skip(peek, &at, "\xf2");		 // bnd
	if (skip(peek, &at, "\xe9"))
		return relative(peek, at);
	return skip(peek, &at, "\xff\x25") ? gt_peek_word(peek, relative(peek, at)) : 0;
}

bool gt_arch_calls(struct gt_target *target, uint64_t return_address, uint64_t function)
{
	const struct gt_peek *peek = &target->peek;
	uint64_t direct = return_address - 5, through_got = return_address - 6, callee = 0;
	if (!gt_target_is_code(target, return_address))
		return false;
	if (skip(peek, &direct, "\xe8"))
		callee = relative(peek, direct);
	else if (skip(peek, &through_got, "\xff\x15"))
		callee = gt_peek_word(peek, relative(peek, through_got));
	for (int i = 0; i < MOST_THUNKS && callee && callee != function; i++)
		callee = thunk_destination(peek, callee);
	return callee && callee == function;
}

bool gt_arch_is_return_address(struct gt_target *target, uint64_t address)
{
	uint8_t code[LONGEST_CALL];
	if (!gt_target_is_code(target, address) ||
	    !gt_peek_bytes(&target->peek, address - sizeof code, code, sizeof code))
		return false;
	// An indirect call is FF with 2 in the middle bits of the next byte.
	for (size_t i = 0; i + 1 < sizeof code; i++)
		if (code[i] == 0xff && (code[i + 1] >> 3 & 7) == 2)
			return true;
	return code[sizeof code - 5] == 0xe8;
}

uint64_t gt_arch_locals_size(struct gt_target *target, uint64_t function)
{
	const struct gt_peek *peek = &target->peek;
	for (uint64_t offset = 0; offset < PROLOGUE_BYTES; offset++) {
		uint64_t at = function + offset;
		if (skip(peek, &at, "\x48\x83\xec")) // sub $byte, %rsp
			return gt_peek_number(peek, at, 1);
		if (skip(peek, &at, "\x48\x81\xec")) // sub $dword, %rsp
			return gt_peek_number(peek, at, 4);
	}
	return 0;
}

bool gt_arch_stop_interrupts(int64_t syscall)
{
	return syscall == SYS_epoll_wait || syscall == SYS_epoll_pwait ||
	       syscall == SYS_rt_sigtimedwait || syscall == SYS_semop ||
	       syscall == SYS_semtimedop || syscall == SYS_io_getevents;
}
