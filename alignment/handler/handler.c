#include "alignment/handler/handler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static struct gt_spool *spool;

/* The lock holds its owner's pid, so that a child forked while it is held finds it free. */
static _Atomic pid_t owner;

static void lock(void)
{
	for (pid_t self = getpid(); atomic_exchange(&owner, self) == self;)
		sched_yield();
}

static void unlock(void)
{
	owner = 0;
}

/* Returns the mode in /proc/cpu/alignment, whose bits are 1 to warn and 2 to fix. */
static int kernel_mode(void)
{
	static const char key[] = "User faults:\t";
	char text[512];
	int fd = spool->is_emulated ? -1 : open("/proc/cpu/alignment", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	ssize_t length = read(fd, text, sizeof text - 1);
	close(fd);
	text[length > 0 ? length : 0] = '\0';
	const char *line = strstr(text, key);
	return line ? line[sizeof key - 1] - '0' : 0;
}

static void count(const struct gt_known_site *site, uint32_t hits, enum gt_outcome outcome)
{
	if (!site)
		return;
	site->slot->hits += hits;
	if (site->slot->outcome < outcome)
		site->slot->outcome = outcome;
}

static void rewrite_if_hot(struct gt_known_site *site, const struct gt_instruction *instruction,
			   const struct gt_arm_cpu *cpu, int mode)
{
	uint32_t most = spool->max_hits == GT_SPOOL_DEFAULT_HITS ? gt_rewrite_default_hits(mode & 3)
								 : spool->max_hits;
	Dl_info module;
	// Generated code is left alone, since its owner may move it.
	if (!site || !most || site->slot->hits < most || site->rewrite_was_tried ||
	    !dladdr((void *)site->pc, &module))
		return;
	lock();
	if (!site->rewrite_was_tried && gt_rewrite(instruction, cpu, &gt_own_patcher))
		count(site, 0, GT_OUTCOME_REWRITTEN);
	site->rewrite_was_tried = true;
	unlock();
}

/* Returns whether the program can go on. */
static bool on_alignment_fault(struct gt_arm_cpu *cpu, uint64_t address)
{
	if (spool->first && spool->used)
		return false;
	int mode = kernel_mode();
	lock();
	struct gt_instruction instruction = gt_fault_locate(cpu, &gt_own_memory, address, mode & 2);
	struct gt_known_site *site = gt_spool_add_site(SIGBUS, &instruction, cpu, address);
	unlock();

	bool is_handled = gt_signals_program_handles(SIGBUS);
	struct gt_arm_cpu before = *cpu;
	// The hit is counted first, since the access itself may end in SIGSEGV.
	count(site, 1, GT_OUTCOME_EMULATED);
	if (spool->first || (is_handled && !spool->override_handler) ||
	    !gt_instruction_emulate(&instruction, cpu, &gt_own_memory)) {
		count(site, 0, is_handled ? GT_OUTCOME_HANDLED : GT_OUTCOME_SIGNALLED);
		spool->stopping = spool->first;
		return false;
	}
	rewrite_if_hot(site, &instruction, &before, mode);
	return true;
}

static void on_illegal_instruction(const struct gt_arm_cpu *cpu)
{
	lock();
	struct gt_instruction instruction = gt_instruction_at_pc(cpu, &gt_own_memory);
	gt_spool_add_site(SIGILL, &instruction, cpu, 0);
	unlock();
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	struct gt_arm_cpu cpu;
	bool goes_on = false;
	if (info->si_code > 0 && gt_ucontext_read(context, &cpu)) {
		if (number == SIGBUS && info->si_code == BUS_ADRALN)
			goes_on = on_alignment_fault(&cpu, (uintptr_t)info->si_addr);
		else if (number == SIGILL && !gt_signals_program_handles(SIGILL))
			on_illegal_instruction(&cpu);
	}
	errno = saved_errno;
	if (goes_on)
		gt_ucontext_write(context, &cpu);
	else
		gt_signals_pass_on(number, info, context);
}

/* The C library has not set `environ` yet, but its loader passes it. */
__attribute__((constructor)) static void start(int word_count, char **words, char **environment)
{
	int saved_errno = errno;
	// glibc may not have set its globals yet, and musl passes no arguments to a constructor.
	spool = environ ? gt_spool_open(program_invocation_name, environ)
			: gt_spool_open(word_count ? *words : "", environment);
	gt_exec_counter_init(spool);
	if (spool) {
		spool->programs++;
		spool->programs_of_32_bits += sizeof(void *) == 4;
		gt_signals_take(on_signal);
	}
	errno = saved_errno;
}
