#include "inspector/source/wakeups.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "common/process/sampler.h"

enum {
	MOST_PEEKS = 32,
	MOST_ROUNDS = 16,
	ROUND_PAUSE_US = 1500,
	FUTEX_TIMEOUT = 3,
	EPOLL_TIMEOUT = 3,
	FEWEST_WOKEN_TOGETHER = 3,
};

#define WOKEN_TOGETHER_NS (100 * GT_MILLISECOND)
#define BRIEF_WAIT_NS (100 * GT_MILLISECOND)

/* A wait for the GIL has a timeout too, but is no pause of the thread's own choosing. */
static bool is_pause(const struct gt_thread *thread, const struct gt_syscall *call)
{
	int64_t number = gt_arch_plain_syscall(call->number);
	bool is_epoll = number == SYS_epoll_pwait;
#ifdef SYS_epoll_wait
	is_epoll |= number == SYS_epoll_wait;
#endif
	return (is_epoll && (int)call->argument[EPOLL_TIMEOUT] >= 0 && !thread->python->len) ||
	       number == SYS_nanosleep || number == SYS_clock_nanosleep ||
	       (number == SYS_pselect6 && !call->argument[0]) ||
	       (number == SYS_futex && call->argument[FUTEX_TIMEOUT] && !thread->python->len);
}

void gt_wakeups_find_pollers(struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads) {
		if (thread->wait != GT_WAIT_NONE || !gt_thread_wakes_briefly(thread))
			continue;
		struct gt_syscall call;
		struct gt_registers registers;
		int peeks = 0;
		while (peeks < MOST_PEEKS &&
		       !gt_sample_blocked_call((int)process->pid, (int)thread->tid, &call,
					       &registers))
			g_usleep(++peeks);
		if (peeks < MOST_PEEKS && is_pause(thread, &call)) {
			thread->wait = GT_WAIT_SLEEP;
			thread->timeout_ns = process->watched_ns / thread->wakeups;
			thread->polls = true;
		}
	}
}

static bool is_between_waits(const struct gt_thread *then, const struct gt_process *process,
			     const struct gt_thread *thread)
{
	if (thread->wakeups <= 0 || (thread->role != GT_ROLE_APPLICATION && !thread->stages->len))
		return false;
	// On its way from one wait to the next, a thread may block on a lock or a page fault.
	bool is_brief = (thread->wait == GT_WAIT_GIL || thread->wait == GT_WAIT_MUTEX ||
			 thread->wait == GT_WAIT_FILE) &&
			then && then->wait != thread->wait && thread->blocked_ns < BRIEF_WAIT_NS;
	return (thread->wait == GT_WAIT_NONE || is_brief) &&
	       thread->cpu_ns < process->watched_ns / 100 * GT_RUNNING_FROM_PERCENT;
}

bool gt_wakeups_is_caught_awake(const struct gt_process *earlier, const struct gt_process *later)
{
	bool is_caught = false, is_at_barrier = false, is_any_running = false;
	gt_each(struct gt_thread, thread, later->threads) {
		if (thread->finished_call && !thread->daemon)
			return false;
		is_caught |=
			is_between_waits(gt_process_thread(earlier, thread->tid), later, thread);
		is_at_barrier |=
			thread->role == GT_ROLE_APPLICATION && gt_thread_spins_for_team(thread);
		is_any_running |= thread->wait == GT_WAIT_NONE;
	}
	// Between two parallel loops, all the threads of a team wait for an instant.
	return !later->spared && (is_caught || (is_at_barrier && !is_any_running));
}

/* Only these signals can recur. The others end the process, or belong to the C library. */
static bool catches_recurring_signals(const struct gt_process *process)
{
	static const int recurring[] = { SIGALRM, SIGVTALRM, SIGPROF, SIGCHLD, SIGUSR1,
					 SIGUSR2, SIGWINCH,  SIGURG,  SIGIO,   SIGHUP };
	g_autofree char *status = gt_proc_read("%d/status", (int)process->pid);
	uint64_t caught = strtoull(gt_proc_field(status, "SigCgt"), NULL, 16);
	for (size_t i = 0; i < G_N_ELEMENTS(recurring); i++)
		if (caught >> (recurring[i] - 1) & 1)
			return true;
	return caught >> (SIGRTMIN - 1) != 0;
}

/* A profiler such as py-spy stops every thread, so the least woken one tells how often. */
static int64_t fewest_wakeups(const struct gt_process *process)
{
	int64_t fewest = INT64_MAX;
	gt_each(struct gt_thread, thread, process->threads)
		fewest = MIN(fewest, thread->wakeups);
	return fewest;
}

struct candidate {
	int pid;
	struct gt_thread *thread;
	int64_t switches; /**< GT_ABSENT once it has been seen out of its wait in this round. */
};

static void add_candidates(const struct gt_process *process, GArray *candidates)
{
	int64_t stops = fewest_wakeups(process);
	bool is_explained = stops > 0 || catches_recurring_signals(process);
	gt_each(struct gt_thread, thread, process->threads) {
		if (thread->wakeups <= 0 || thread->finished_call || thread->finished_wait)
			continue;
		if (thread->wait == GT_WAIT_WORK)
			thread->woke_in_vain = stops > 0 && thread->wakeups <= 2 * stops + 2;
		else if ((is_explained || thread->was_stopped) && thread->wait_digest &&
			 !gt_thread_has_short_timeout(thread) && thread->wait != GT_WAIT_GIL)
			g_array_append_vals(candidates,
					    &(struct candidate){ (int)process->pid, thread, 0 }, 1);
	}
}

static int64_t switches_if_waiting(const struct candidate *candidate)
{
	struct gt_syscall call = { 0 };
	struct gt_registers registers = { 0 };
	int tid = (int)candidate->thread->tid, local_tid;
	int64_t switches;
	bool waits = gt_sample_blocked_call(candidate->pid, tid, &call, &registers) &&
		     gt_syscall_digest(&call, &registers) == candidate->thread->wait_digest &&
		     gt_proc_thread_status(candidate->pid, tid, &local_tid, &switches);
	return waits ? switches : GT_ABSENT;
}

/* Threads that two passes find unchanged were all waiting at one moment between the passes. */
static unsigned count_waiting_together(GArray *candidates)
{
	struct candidate *all = (void *)candidates->data;
	unsigned count = 0;
	for (unsigned i = 0; i < candidates->len; i++)
		all[i].switches = switches_if_waiting(&all[i]);
	for (unsigned i = 0; i < candidates->len; i++) {
		if (all[i].switches != GT_ABSENT && all[i].switches != switches_if_waiting(&all[i]))
			all[i].switches = GT_ABSENT;
		count += all[i].switches != GT_ABSENT;
	}
	return count;
}

/*
 * A look reads one thread after another, so threads that take turns can each be caught waiting for
 * the other. Only those that wait at the very same moment can be in a deadlock.
 */
bool gt_wakeups_find_vain(struct gt_snapshot *snapshot)
{
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	gt_each(struct gt_process, process, snapshot->processes)
		if (process->watched_ns > 0)
			add_candidates(process, candidates);
	unsigned most = 0;
	for (int round = 0; round < MOST_ROUNDS && most < candidates->len; round++) {
		g_usleep(round ? ROUND_PAUSE_US : 0);
		unsigned count = count_waiting_together(candidates);
		for (unsigned i = 0; count > most && i < candidates->len; i++) {
			const struct candidate *candidate =
				&g_array_index(candidates, struct candidate, i);
			candidate->thread->woke_in_vain = candidate->switches != GT_ABSENT;
		}
		most = MAX(most, count);
	}
	return most > 0;
}

static bool have_all_woken_together(const struct gt_process *process, int64_t within_ns)
{
	int64_t longest_ns = 0;
	unsigned together = 0;
	gt_each(struct gt_thread, thread, process->threads)
		longest_ns = MAX(longest_ns, thread->blocked_ns);
	gt_each(struct gt_thread, thread, process->threads)
		together += thread->blocked_ns != GT_ABSENT &&
			    thread->blocked_ns >= longest_ns - WOKEN_TOGETHER_NS;
	return longest_ns < within_ns && together >= FEWEST_WOKEN_TOGETHER &&
	       together > process->threads->len / 2;
}

void gt_wakeups_find_interruption(struct gt_process *process, int64_t within_ns)
{
	process->was_interrupted = have_all_woken_together(process, within_ns);
	for (unsigned i = 0; process->was_interrupted && i < process->threads->len; i++) {
		struct gt_thread *thread = process->threads->pdata[i];
		struct gt_proc_stat stat;
		bool is_blocked = gt_proc_stat((int)process->pid, (int)thread->tid, &stat) &&
				  stat.state != 'R';
		thread->blocked_ns = is_blocked ? gt_proc_blocked_ns((int)process->pid,
								     (int)thread->tid, stat.cpu)
						: GT_ABSENT;
	}
}
