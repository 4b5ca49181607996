#include "alignment/run/tracer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "alignment/run/command.h"
#include "alignment/run/tracee.h"
#include "alignment/run/traps.h"
#include "common/process/denial.h"
#include "common/process/procfs.h"

#define IDLE_NS (3600 * GT_SECOND)
#define GRACE_NS (200 * GT_MILLISECOND)
#define OPTIONS                                                                                    \
	(void *)(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |                  \
		 PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD)

struct tracer {
	struct gt_tracer_request *trace;
	struct gt_traps traps;
	struct gt_signal_waiter *waiter;
	GError **error;
	bool stops_at_a_site;
	bool is_ending; /**< Our command is being killed, or an attached process let go. */
};

int gt_tracer_check(void)
{
	g_auto(gt_signal_waiter) waiter;
	gt_signal_waiter_init(&waiter, 0);
	struct gt_held_child child;
	if (!gt_held_child_fork(&child, &waiter,
				&(struct gt_launch){ .command = (char *[]){ "", NULL } }, NULL))
		return EAGAIN;
	int refusal = ptrace(PTRACE_SEIZE, child.pid, NULL, OPTIONS) == 0 ? 0 : errno;
	kill(child.pid, SIGKILL);
	waitpid(child.pid, NULL, 0);
	gt_held_child_finish(&child, NULL);
	return refusal;
}

static long status_number(int tid, const char *key)
{
	g_autofree char *status = gt_proc_read("%d/status", tid);
	return strtol(gt_proc_field(status, key), NULL, 10);
}

/* Kill all that our command has started, except the process of thread @p kept_tid. */
static void end_run(struct tracer *tracer, int kept_tid)
{
	tracer->is_ending = true;
	if (!tracer->trace->words)
		return;
	long kept_pid = kept_tid ? status_number(kept_tid, "Tgid") : 0;
	g_autoptr(GArray) pids = gt_proc_numbers(".");
	for (unsigned i = 0; i < pids->len; i++) {
		int pid = g_array_index(pids, int, i);
		if (pid != kept_pid && status_number(pid, "TracerPid") == gettid())
			kill(pid, SIGKILL);
	}
}

static void note_program(struct tracer *tracer, int tid)
{
	struct gt_arm_cpu cpu;
	gt_traps_forget(&tracer->traps, tid);
	tracer->trace->saw_32_bits |= gt_tracee_read_cpu(tid, &cpu, false) && !cpu.is_64_bit;
}

static void on_signal(struct tracer *tracer, int tid, int number)
{
	enum gt_trap_action action = GT_TRAP_NOT_OURS;
	if (number == SIGILL)
		gt_traps_on_sigill(&tracer->traps, tid);
	else if (number == SIGBUS && !tracer->is_ending)
		action = gt_traps_on_sigbus(&tracer->traps, tid);
	if (action == GT_TRAP_STOPPED_AGAIN)
		return;
	if (action != GT_TRAP_NOT_OURS && tracer->stops_at_a_site)
		end_run(tracer, action == GT_TRAP_DELIVER ? tid : 0);
	ptrace(PTRACE_CONT, tid, NULL, (void *)(intptr_t)(action == GT_TRAP_RESUME ? 0 : number));
}

static void on_event(struct tracer *tracer, const siginfo_t *info)
{
	int tid = info->si_pid, number = info->si_status & 0x7f, event = info->si_status >> 8,
	    status;
	if (info->si_code != CLD_TRAPPED) {
		if (waitpid(tid, &status, __WALL) == tid && tid == tracer->trace->pid)
			tracer->trace->survey->wait_status = status;
		gt_traps_forget(&tracer->traps, tid);
	} else if (!event) {
		on_signal(tracer, tid, number);
	} else if (event == PTRACE_EVENT_STOP && number != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
	} else {
		if (event == PTRACE_EVENT_EXEC)
			note_program(tracer, tid);
		// This process may have been forked while the others were being killed.
		if (tracer->is_ending)
			kill(tid, SIGKILL);
		ptrace(PTRACE_CONT, tid, NULL, NULL);
	}
}

static void follow(struct tracer *tracer)
{
	struct gt_tracer_request *trace = tracer->trace;
	while (trace->words || !tracer->is_ending) {
		// WNOWAIT leaves an intercepted signal with the kernel, which delivers it should we
		// die.
		siginfo_t info = { 0 };
		if (waitid(P_ALL, 0, &info,
			   WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) != 0)
			return;
		if (info.si_pid)
			on_event(tracer, &info);
		bool command_runs = trace->words && trace->survey->wait_status == GT_ABSENT;
		bool is_idle = !info.si_pid;
		enum gt_signal_event cause = gt_signal_waiter_wait(
			tracer->waiter, is_idle ? IDLE_NS : 0, command_runs ? trace->pid : 0);
		if (cause == GT_SIGNAL_EVENT_QUIT)
			return;
		if (cause == GT_SIGNAL_EVENT_DEADLINE) {
			trace->survey->timed_out = trace->words;
			end_run(tracer, 0);
		}
	}
}

static bool is_32_bit(int tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/exe", tid);
	struct gt_elf *program = gt_elf_open(path, NULL);
	bool is_narrow = program && gt_elf_machine(program).class == ELFCLASS32;
	gt_elf_free(program);
	return is_narrow;
}

/* Repeat until no thread is new, since one that is not traced yet may start others. */
static bool attach(struct tracer *tracer)
{
	int pid = tracer->trace->pid;
	unsigned seized = 0, before;
	do {
		before = seized;
		g_autoptr(GArray) tids = gt_proc_numbers("%d/task", pid);
		for (unsigned i = 0; i < tids->len; i++)
			seized += ptrace(PTRACE_SEIZE, g_array_index(tids, int, i), NULL,
					 OPTIONS) == 0;
	} while (seized > before);
	tracer->trace->saw_32_bits = is_32_bit(pid);
	if (seized)
		return true;
	struct gt_denial denial;
	gt_denial_read(pid, &denial);
	return gt_denial_explain(&denial, tracer->error);
}

static bool launch_and_follow(struct tracer *tracer)
{
	struct gt_held_child child;
	const struct gt_launch launch = { .command = (char **)tracer->trace->words,
					  .environment = tracer->trace->environment };
	if (!gt_held_child_fork(&child, tracer->waiter, &launch, tracer->error))
		return false;
	tracer->trace->pid = child.pid;
	if (ptrace(PTRACE_SEIZE, child.pid, NULL, OPTIONS) != 0) {
		gt_fail(tracer->error, GT_ERROR_DENIED, "cannot trace %s: %s", child.name,
			g_strerror(errno));
		gt_held_child_finish(&child, NULL);
		return false;
	}
	gt_held_child_release(&child);
	follow(tracer);
	return gt_held_child_finish(&child, tracer->error);
}

static bool attach_and_follow(struct tracer *tracer)
{
	struct gt_strict_mode *strict = tracer->trace->strict;
	if (!attach(tracer) || (strict && !gt_strict_mode_set(strict, true, tracer->error)))
		return false;
	follow(tracer);
	if (!strict)
		return true;
	// Keep tracing briefly: a pending SIGBUS would kill a process that relies on the kernel's
	// fixes.
	bool is_restored = gt_strict_mode_set(strict, false, tracer->error);
	tracer->is_ending = tracer->stops_at_a_site = false;
	tracer->waiter->deadline_ns = gt_now_ns() + GRACE_NS;
	follow(tracer);
	return is_restored;
}

static void *run(void *data)
{
	struct tracer *tracer = data;
	bool traced = tracer->trace->words ? launch_and_follow(tracer) : attach_and_follow(tracer);
	return traced ? tracer : NULL;
}

bool gt_tracer_run(struct gt_tracer_request *trace, GError **error)
{
	g_auto(gt_signal_waiter) waiter;
	gt_signal_waiter_init(&waiter, trace->options->limit_ns);
	struct tracer tracer = { .trace = trace,
				 .waiter = &waiter,
				 .error = error,
				 .stops_at_a_site = trace->options->first };
	gt_traps_init(&tracer.traps, trace->survey, trace->options);
	tracer.traps.delivers_all = trace->options->first && trace->words;
	// The end of a thread releases all that it traces, without having to stop any of them.
	bool traced = g_thread_join(g_thread_new("tracer", run, &tracer)) != NULL;
	gt_traps_clear(&tracer.traps);
	return traced;
}
