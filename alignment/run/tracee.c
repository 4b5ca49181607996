#include "alignment/run/tracee.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "common/process/procfs.h"

enum {
	ARM_STATUS = 16,
	ARM_WORDS = 18,
	A64_PC = 32,
	A64_WORDS = 34,
	ARM_SYS_MUNMAP = 91,
	ARM_SYS_MMAP2 = 192,
	SYSCALL_STOP = SIGTRAP | 0x80,
	POLL_US = 100,
};

/* The kernel picks the layout by the tracee, whatever the tracer is. */
union core_registers {
	uint32_t arm[ARM_WORDS];
	uint64_t a64[A64_WORDS];
};

static size_t transfer(enum __ptrace_request request, int tid, int set, void *data, size_t size)
{
	struct iovec vector = { data, size };
	return ptrace(request, tid, (void *)(intptr_t)set, &vector) == 0 ? vector.iov_len : 0;
}

bool gt_tracee_read_cpu(int tid, struct gt_arm_cpu *ret, bool with_vectors)
{
	union core_registers r = { .a64 = { 0 } };
	size_t size = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &r, sizeof r);
	if (size == sizeof r.a64) {
		*ret = (struct gt_arm_cpu){ .pc = r.a64[A64_PC], .is_64_bit = true };
		memcpy(ret->r, r.a64, sizeof ret->r);
		return true;
	}
	*ret = (struct gt_arm_cpu){ .pc = r.arm[GT_ARM_PC], .status = r.arm[ARM_STATUS] };
	for (int number = 0; number < GT_ARM_PC; number++)
		ret->r[number] = r.arm[number];
	if (with_vectors)
		transfer(PTRACE_GETREGSET, tid, NT_ARM_VFP, ret->vectors, sizeof ret->vectors);
	return size == sizeof r.arm;
}

bool gt_tracee_write_cpu(int tid, const struct gt_arm_cpu *cpu, bool with_vectors)
{
	uint32_t r[ARM_STATUS + 1] = {
		[GT_ARM_PC] = (uint32_t)cpu->pc, [ARM_STATUS] = cpu->status
	};
	for (int number = 0; number < GT_ARM_PC; number++)
		r[number] = (uint32_t)cpu->r[number];
	return (!with_vectors || transfer(PTRACE_SETREGSET, tid, NT_ARM_VFP, (void *)cpu->vectors,
					  sizeof cpu->vectors)) &&
	       transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, r, sizeof r);
}

static bool copy(typeof(process_vm_readv) *call, int tid, uint64_t address, void *data, size_t size)
{
	struct iovec local = { data, size }, remote = { (void *)(uintptr_t)address, size };
	if (address > UINTPTR_MAX)
		return false;
	if (call(tid, &local, 1, &remote, 1, 0) == (ssize_t)size)
		return true;
	// The address may lie just below the stack, which only PTRACE_PEEKDATA makes grow.
	ptrace(PTRACE_PEEKDATA, tid, remote.iov_base, NULL);
	return call(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool read_memory(void *tid, uint64_t address, void *out, size_t size)
{
	return copy(process_vm_readv, GPOINTER_TO_INT(tid), address, out, size);
}

static bool write_memory(void *tid, uint64_t address, const void *data, size_t size)
{
	return copy(process_vm_writev, GPOINTER_TO_INT(tid), address, (void *)data, size);
}

struct gt_arm_memory gt_tracee_memory(int tid)
{
	return (struct gt_arm_memory){ read_memory, write_memory, GINT_TO_POINTER(tid) };
}

struct injection {
	int tid, memory;
	struct gt_arm_cpu now;
	const struct gt_arm_cpu *at_site;
	bool is_held;
};

static bool write_code(void *context, uint32_t address, const void *code, size_t size)
{
	const struct injection *injection = context;
	return pwrite(injection->memory, code, size, address) == (ssize_t)size;
}

/* Any other event, such as SIGSTOP, is left for the tracer's loop. */
static bool run_to_syscall_stop(struct injection *injection)
{
	const int our_interruption = SIGTRAP | PTRACE_EVENT_STOP << 8;
	siginfo_t event = { 0 };
	do {
		ptrace(PTRACE_SYSCALL, injection->tid, NULL, NULL);
		event.si_code = 0;
		// A leader that dies is not reported before its threads, so do not block on it.
		while (waitid(P_PID, (id_t)injection->tid, &event,
			      WEXITED | WSTOPPED | WNOWAIT | WNOHANG | __WALL) == 0 &&
		       !event.si_pid) {
			struct gt_proc_stat stat;
			if (!gt_proc_stat(injection->tid, injection->tid, &stat) ||
			    stat.state == 'Z')
				break;
			g_usleep(POLL_US);
		}
	} while (event.si_code == CLD_TRAPPED && event.si_status == our_interruption);
	return injection->is_held = event.si_code == CLD_TRAPPED && event.si_status == SYSCALL_STOP;
}

/* Make a system call in the tracee, from the site, which no other thread can reach now. */
static uint32_t call(struct injection *injection, uint32_t number, const uint32_t arguments[6])
{
	struct gt_arm_cpu cpu = injection->now;
	cpu.pc = injection->at_site->pc;
	cpu.status = injection->at_site->status & ~GT_STATUS_IT;
	cpu.r[7] = number;
	for (int i = 0; i < 6; i++)
		cpu.r[i] = arguments[i];
	uint32_t svc = cpu.status & GT_STATUS_THUMB ? 0xdf00 : 0xef000000, site = (uint32_t)cpu.pc,
		 code;
	uint64_t all = UINT64_MAX, mask;
	if (!injection->is_held ||
	    pread(injection->memory, &code, sizeof code, site) != sizeof code ||
	    ptrace(PTRACE_GETSIGMASK, injection->tid, sizeof mask, &mask) != 0 ||
	    !write_code(injection, site, &svc, sizeof svc))
		return 0;
	ptrace(PTRACE_SETSIGMASK, injection->tid, sizeof all, &all);
	bool was_made = gt_tracee_write_cpu(injection->tid, &cpu, false);
	for (int stops = 0; was_made && stops < 2; stops++)
		was_made = run_to_syscall_stop(injection);
	was_made = was_made && gt_tracee_read_cpu(injection->tid, &cpu, false);
	write_code(injection, site, &code, sizeof code);
	gt_tracee_write_cpu(injection->tid, &injection->now, false);
	ptrace(PTRACE_SETSIGMASK, injection->tid, sizeof mask, &mask);
	return was_made ? (uint32_t)cpu.r[0] : 0;
}

static uint32_t map(void *injection, uint32_t hint)
{
	uint32_t page = call(injection, ARM_SYS_MMAP2,
			     (uint32_t[6]){ hint, GT_STUB_PAGE, PROT_READ | PROT_EXEC,
					    MAP_PRIVATE | MAP_ANONYMOUS, UINT32_MAX });
	return page % GT_STUB_PAGE ? 0 : page;
}

static void unmap(void *injection, uint32_t page)
{
	call(injection, ARM_SYS_MUNMAP, (uint32_t[6]){ page, GT_STUB_PAGE });
}

/* Wait only for running threads. A sleeping one will stop before it runs any code of its own. */
static bool hold_other_threads(int tid)
{
	g_autoptr(GArray) tids = gt_proc_numbers("%d/task", tid);
	for (unsigned i = 0; i < tids->len; i++)
		if (g_array_index(tids, int, i) != tid)
			ptrace(PTRACE_INTERRUPT, g_array_index(tids, int, i), NULL, NULL);
	int64_t deadline = gt_now_ns() + GT_SECOND;
	struct gt_proc_stat stat;
	for (unsigned i = 0; i < tids->len; i++)
		for (; gt_proc_stat(tid, g_array_index(tids, int, i), &stat) && stat.state == 'R';
		     g_usleep(POLL_US))
			if (gt_now_ns() > deadline)
				return false;
	return true;
}

bool gt_tracee_rewrite(int tid, const struct gt_instruction *instruction,
		       const struct gt_arm_cpu *before, bool *is_held)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
	gt_autofd int memory = open(path, O_RDWR | O_CLOEXEC);
	struct injection injection = {
		.tid = tid, .memory = memory, .at_site = before, .is_held = true
	};
	// Dropping a NEON hint changes one byte, so other threads can keep running.
	bool is_done = gt_tracee_read_cpu(tid, &injection.now, false) &&
		       (instruction->form == GT_FORM_NEON || hold_other_threads(tid)) &&
		       gt_rewrite(instruction, before,
				  &(struct gt_patcher){ map, unmap, write_code, &injection });
	*is_held = injection.is_held;
	return is_done;
}
