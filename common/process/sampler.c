/*
 * A blocked thread is read where it lies: /proc gives its PC and stack pointer, and an unchanged
 * count of context switches proves that it did not move meanwhile. Stopping it would fail some
 * system calls with EINTR and erase the kernel's record of how long it has been blocked. So ptrace
 * is used only on threads that are running or, on ARM, need more registers to unwind.
 */
#include "common/process/sampler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "common/process/core.h"
#include "common/process/stop.h"
#include "common/process/unwind.h"

enum {
	MOST_ATTEMPTS = 4,
};

struct sampler {
	struct gt_target *target;
	struct gt_unwinder *unwinder;
	gt_sample_hook hook;
	void *data;
	struct gt_sample *sample;
};

static void sample_free(void *data)
{
	struct gt_sample *sample = data;
	g_free(sample->stack);
	g_array_unref(sample->frames);
	g_clear_error(&sample->error);
	g_free(sample);
}

static void copy_stack(const struct sampler *sampler)
{
	struct gt_sample *sample = sampler->sample;
	gt_sample_copy_stack(sample, sampler->target);
	// From glibc 2.42 and Linux 6.13, stacks share a mapping, with unlisted guard pages
	// between.
	if (sample->stack_bytes && sample->stack_bytes < GT_MAX_STACK_BYTES)
		gt_target_split_mapping(sampler->target, sample->stack_start + sample->stack_bytes);
	if (sampler->hook)
		sampler->hook(sample, sampler->data);
}

/* The file holds "running", "-1 SP PC", or a call's number, six arguments, SP and PC. */
bool gt_sample_blocked_call(int pid, int tid, struct gt_syscall *call,
			    struct gt_registers *registers)
{
	g_autofree char *text = gt_proc_read("%d/task/%d/syscall", pid, tid);
	if (!text || g_ascii_isalpha(*text))
		return false;
	char *at = text;
	int64_t number = strtoll(at, &at, 10);
	call->number = MAX(number, GT_ABSENT);
	for (int i = 0; call->number != GT_ABSENT && i < 6; i++)
		call->argument[i] = strtoull(at, &at, 16);
	gt_register_set(registers, GT_NATIVE->sp, strtoull(at, &at, 16));
	gt_register_set(registers, GT_NATIVE->pc, strtoull(at, &at, 16));
	return registers->value[GT_NATIVE->sp] != 0;
}

uint64_t gt_syscall_digest(const struct gt_syscall *call, const struct gt_registers *registers)
{
	return gt_digest(registers->value[GT_NATIVE->sp], call->argument[0]);
}

static bool read_while_blocked(const struct sampler *sampler)
{
	struct gt_sample *sample = sampler->sample;
	int pid = sampler->target->pid;
	if (!gt_sample_blocked_call(pid, sample->tid, &sample->syscall, &sample->registers))
		return false;
	copy_stack(sampler);

	// The state shows if the thread woke and still runs, and the count if it blocked again.
	struct gt_proc_stat stat;
	int64_t switches;
	return gt_proc_stat(pid, sample->tid, &stat) && stat.state != 'R' &&
	       gt_proc_thread_status(pid, sample->tid, &sample->local_tid, &switches) &&
	       switches == sample->switches;
}

static void read_while_stopped(void *data)
{
	const struct sampler *sampler = data;
	struct gt_sample *sample = sampler->sample;
	int64_t start = gt_now_ns();
	if (gt_arch_read_registers(sample->tid, &sample->registers, &sample->syscall)) {
		copy_stack(sampler);
		sample->has_red_zone = gt_target_read(sampler->target,
						      sample->stack_start - sizeof sample->red_zone,
						      sample->red_zone, sizeof sample->red_zone);
	}
	sample->stopped_ns = gt_now_ns() - start;
}

/* A stop fails epoll_wait(), or a call on a socket that has a timeout, and cuts a write short. */
static bool may_be_stopped(const struct gt_sample *sample)
{
	const struct gt_syscall *call = &sample->syscall;
	if (sample->stat.state == 'D')
		return false;
	if (sample->stat.state == 'T' || call->number == GT_ABSENT ||
	    gt_arch_always_restarts(call->number))
		return true;
	struct statx file;
	return call->number == SYS_read &&
	       gt_proc_stat_descriptor(sample->tid, (int)call->argument[0], &file) &&
	       S_ISFIFO(file.stx_mode);
}

static bool take_sample(struct sampler *sampler, int attempts)
{
	struct gt_sample *sample = sampler->sample;
	int pid = sampler->target->pid;
	if (!gt_proc_thread_status(pid, sample->tid, &sample->local_tid, &sample->switches) ||
	    !gt_proc_stat(pid, sample->tid, &sample->stat) || strchr("ZX", sample->stat.state))
		return false;
	sample->blocked_ns = sample->stat.state == 'R'
				     ? GT_ABSENT
				     : gt_proc_blocked_ns(pid, sample->tid, sample->stat.cpu);

	if (read_while_blocked(sampler)) {
		enum gt_unwind_end end = gt_unwind(sampler->unwinder, sample);
		if (end != GT_UNWIND_NEEDS_REGISTERS || !may_be_stopped(sample))
			return true;
	} else {
		sample->stack_bytes = 0;
		sample->syscall.number = GT_ABSENT;
		sample->registers.known = 0;
		// Try again first. The thread may be a poller that just woke, whose next wait a
		// stop would fail.
		if (attempts > 1)
			return take_sample(sampler, attempts - 1);
	}
	sample->stop_was_forbidden = sampler->target->never_stops_threads;
	if (!sample->stop_was_forbidden &&
	    gt_stop_thread(pid, sample->tid, read_while_stopped, sampler, &sample->error))
		gt_unwind(sampler->unwinder, sample);
	return !g_error_matches(sample->error, GT_ERROR, GT_ERROR_GONE);
}

static bool is_blank(const struct gt_target *target, uint64_t address)
{
	static const uint8_t zeros[GT_SMALLEST_PAGE / 4];
	uint8_t bytes[sizeof zeros];
	return gt_target_read(target, address, bytes, sizeof bytes) &&
	       memcmp(bytes, zeros, sizeof bytes) == 0;
}

/* A core has zeros for a guard page. One lies just above the thread descriptor at a stack's top. */
static void split_at_guard(struct gt_target *target, uint64_t sp, uint64_t descriptor)
{
	uint64_t guard = (descriptor | (GT_SMALLEST_PAGE - 1)) + 1;
	if (sp < descriptor && gt_target_mapping(target, sp) == gt_target_mapping(target, guard) &&
	    is_blank(target, guard))
		gt_target_split_mapping(target, guard);
}

static bool take_from_core(struct sampler *sampler, unsigned index)
{
	struct gt_sample *sample = sampler->sample;
	const struct gt_core *core = sampler->target->core;
	const struct gt_core_thread *thread =
		&g_array_index(core->threads, struct gt_core_thread, index);
	sample->tid = thread->tid;
	sample->local_tid = thread->local_tid;
	gt_arch_dumped_registers(sampler->target, thread->registers, &sample->registers,
				 &sample->syscall);
	// Only the process's name is dumped, which threads have unless they chose another.
	g_strlcpy(sample->stat.name, core->name, sizeof sample->stat.name);
	sample->stat.state = sample->syscall.number == GT_ABSENT ? 'R' : 'S';
	if (core->was_stopped)
		sample->stat.state = 'T';
	uint64_t sp = sample->registers.value[GT_NATIVE->sp];
	split_at_guard(sampler->target, sp, thread->descriptor);
	copy_stack(sampler);
	// A return address of zero also ends a stack. Registers alone can give two frames.
	bool is_whole = gt_unwind(sampler->unwinder, sample) == GT_UNWIND_COMPLETE &&
			sample->frames->len > 2;
	if (!is_whole && is_blank(sampler->target, sp))
		gt_fail(&sample->error, GT_ERROR_FORMAT,
			"the core holds only zeros there. gcore can lose stacks that way from "
			"glibc 2.42 on; a core from the kernel has them");
	return true;
}

GPtrArray *gt_sample_threads(struct gt_target *target, gt_sample_hook hook, void *data)
{
	GPtrArray *samples = g_ptr_array_new_with_free_func(sample_free);
	struct sampler sampler = { target, gt_unwinder_new(target), hook, data, NULL };
	const struct gt_core *core = target->core;
	g_autoptr(GArray) tids = core ? NULL : gt_proc_numbers("%d/task", target->pid);
	unsigned count = core ? core->threads->len : MIN(tids->len, GT_MAX_THREADS);
	for (unsigned i = 0; i < count; i++) {
		struct gt_sample *sample = sampler.sample = g_new0(struct gt_sample, 1);
		sample->tid = core ? 0 : g_array_index(tids, int, i);
		sample->blocked_ns = GT_ABSENT;
		sample->frames = g_array_new(FALSE, FALSE, sizeof(struct gt_sample_frame));
		if (core ? take_from_core(&sampler, i) : take_sample(&sampler, MOST_ATTEMPTS))
			g_ptr_array_insert(samples, sample->tid == target->pid ? 0 : -1, sample);
		else
			sample_free(sample);
	}
	gt_unwinder_free(sampler.unwinder);
	return samples;
}
