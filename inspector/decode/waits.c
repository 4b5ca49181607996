#include "inspector/decode/waits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "common/freestanding/glob.h"
#include "common/process/procfs.h"
#include "common/process/sampler.h"

#define LONGEST_TIMEOUT_S (INT64_C(10) * 365 * 24 * 3600)

enum subject {
	NOTHING,
	FUTEX,
	READS_FD,
	WRITES_FD,
	POLLS_FDS,
	SELECTS_FDS,
	POLLS_SET,
	LOCKS_FD,
	NAMES_PATH,
	NAMES_PATH_AT,
	CHILD_BY_PID,
	CHILD_BY_ID
};
enum timeout {
	UNTIMED,
	MILLISECONDS,
	TIMESPEC,
	TIMEVAL
};

struct call {
	int64_t number;
	enum gt_wait_kind wait;
	enum subject subject;
	enum timeout timeout;
	int timeout_argument;
};

#define CALL(name, wait, subject, timeout, argument)                                               \
	{                                                                                          \
		SYS_##name, GT_WAIT_##wait, subject, timeout, argument                             \
	}

static const struct call calls[] = {
	CALL(futex, CONDITION, FUTEX, TIMESPEC, 3),
	CALL(nanosleep, SLEEP, NOTHING, TIMESPEC, 0),
	CALL(clock_nanosleep, SLEEP, NOTHING, TIMESPEC, 2),
	CALL(rt_sigsuspend, SLEEP, NOTHING, UNTIMED, 0),
	CALL(rt_sigtimedwait, SLEEP, NOTHING, TIMESPEC, 2),
	CALL(pselect6, EVENTS, SELECTS_FDS, TIMESPEC, 4),
	CALL(ppoll, EVENTS, POLLS_FDS, TIMESPEC, 2),
	CALL(epoll_pwait, EVENTS, POLLS_SET, MILLISECONDS, 3),
	CALL(epoll_pwait2, EVENTS, POLLS_SET, TIMESPEC, 3),
	CALL(accept, LISTEN, READS_FD, UNTIMED, 0),
	CALL(accept4, LISTEN, READS_FD, UNTIMED, 0),
	CALL(read, FILE, READS_FD, UNTIMED, 0),
	CALL(readv, FILE, READS_FD, UNTIMED, 0),
	CALL(pread64, FILE, READS_FD, UNTIMED, 0),
	CALL(recvfrom, FILE, READS_FD, UNTIMED, 0),
	CALL(recvmsg, FILE, READS_FD, UNTIMED, 0),
	CALL(flock, FILE_LOCK, LOCKS_FD, UNTIMED, 0),
	CALL(fcntl, FILE_LOCK, LOCKS_FD, UNTIMED, 0),
	CALL(write, FILE, WRITES_FD, UNTIMED, 0),
	CALL(writev, FILE, WRITES_FD, UNTIMED, 0),
	CALL(pwrite64, FILE, WRITES_FD, UNTIMED, 0),
	CALL(sendto, FILE, WRITES_FD, UNTIMED, 0),
	CALL(sendmsg, FILE, WRITES_FD, UNTIMED, 0),
	CALL(fsync, FILE, WRITES_FD, UNTIMED, 0),
	CALL(fdatasync, FILE, WRITES_FD, UNTIMED, 0),
	CALL(close, FILE, WRITES_FD, UNTIMED, 0),
	CALL(getdents64, FILE, READS_FD, UNTIMED, 0),
	CALL(openat, FILE, NAMES_PATH_AT, UNTIMED, 0),
	CALL(statx, FILE, NAMES_PATH_AT, UNTIMED, 0),
	CALL(faccessat, FILE, NAMES_PATH_AT, UNTIMED, 0),
	CALL(mkdirat, FILE, NAMES_PATH_AT, UNTIMED, 0),
	CALL(unlinkat, FILE, NAMES_PATH_AT, UNTIMED, 0),
	CALL(readlinkat, FILE, NAMES_PATH_AT, UNTIMED, 0),
	CALL(chdir, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(execve, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(connect, NETWORK, WRITES_FD, UNTIMED, 0),
#ifdef SYS_newfstatat
	CALL(newfstatat, FILE, NAMES_PATH_AT, UNTIMED, 0),
#endif
	CALL(wait4, CHILD, CHILD_BY_PID, UNTIMED, 0),
	CALL(waitid, CHILD, CHILD_BY_ID, UNTIMED, 0),
#ifdef SYS_poll // arm64 has only their successors
	CALL(pause, SLEEP, NOTHING, UNTIMED, 0),
	CALL(poll, EVENTS, POLLS_FDS, MILLISECONDS, 2),
	CALL(epoll_wait, EVENTS, POLLS_SET, MILLISECONDS, 3),
	CALL(open, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(stat, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(lstat, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(access, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(mkdir, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(rename, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(unlink, FILE, NAMES_PATH, UNTIMED, 0),
	CALL(readlink, FILE, NAMES_PATH, UNTIMED, 0),
#endif
#ifdef __x86_64__
	CALL(select, EVENTS, SELECTS_FDS, TIMEVAL, 4),
#elif defined(__arm__)
	CALL(_newselect, EVENTS, SELECTS_FDS, TIMEVAL, 4),
	CALL(recv, FILE, READS_FD, UNTIMED, 0),
	CALL(send, FILE, WRITES_FD, UNTIMED, 0),
#endif
};

static char *name_of(int64_t number)
{
	static const char *const names[] = {
#include <syscall_names.inc>
	};
	bool is_named = number < (int64_t)G_N_ELEMENTS(names) && names[number];
	return is_named ? g_strdup(names[number]) : g_strdup_printf("syscall_%" PRId64, number);
}

/* A timed wait that was once stopped goes on under another number, with the same arguments. */
static int64_t original_number(const struct gt_sample *sample)
{
	if (sample->syscall.number != SYS_restart_syscall)
		return gt_arch_plain_syscall(sample->syscall.number);
	if (GT_SAMPLE_FIND(sample, "*clock_nanosleep*") != GT_ABSENT)
		return SYS_clock_nanosleep;
	if (GT_SAMPLE_FIND(sample, "nanosleep", "__nanosleep") != GT_ABSENT)
		return SYS_nanosleep;
#ifdef SYS_poll
	if (GT_SAMPLE_FIND(sample, "poll", "__poll") != GT_ABSENT)
		return SYS_poll;
#endif
	return SYS_futex;
}

static bool is_deadline(const struct call *call, const uint64_t *argument, clockid_t *clock)
{
	if (call->number == SYS_clock_nanosleep) {
		*clock = argument[0] == CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
		return argument[1] & TIMER_ABSTIME;
	}
	int command = (int)argument[1] & FUTEX_CMD_MASK;
	*clock = argument[1] & FUTEX_CLOCK_REALTIME || command == FUTEX_LOCK_PI ? CLOCK_REALTIME
										: CLOCK_MONOTONIC;
	return call->number == SYS_futex && command != FUTEX_WAIT;
}

/* The copy of the stack is from the moment of the call; the target may have moved on. */
static uint64_t time_field(const struct gt_look *look, const struct gt_sample *sample,
			   uint64_t address, size_t size)
{
	uint64_t offset = address - sample->stack_start, value = 0;
	if (offset >= sample->stack_bytes || sample->stack_bytes - offset < size)
		return gt_peek_number(&look->target->peek, address, size);
	memcpy(&value, sample->stack + offset, size);
	return value;
}

/*
 * A core has no clock, but the callers' frames often still hold the time that the deadline was
 * computed from, as nanoseconds or a timespec. It is recognised by being a whole number of
 * milliseconds before the deadline. Returns 0 if there is none: the wait may end at any moment.
 */
static int64_t length_until(const struct gt_sample *sample, uint64_t deadline_ns)
{
	enum {
		CALLERS_BYTES = 1024
	};
	uint64_t shortest = UINT64_MAX, word, next;
	for (uint64_t at = sample->stack_start;
	     at < sample->stack_start + CALLERS_BYTES && gt_sample_word(sample, at, &word) &&
	     gt_sample_word(sample, at + sample->word_bytes, &next);
	     at += sample->word_bytes) {
		const uint64_t readings[] = { word,
					      next < GT_SECOND ? word * GT_SECOND + next : 0 };
		for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
			if (readings[i] >= GT_SECOND && readings[i] < deadline_ns &&
			    readings[i] % GT_MILLISECOND &&
			    (deadline_ns - readings[i]) % GT_MILLISECOND == 0)
				shortest = MIN(shortest, deadline_ns - readings[i]);
	}
	return shortest == UINT64_MAX ? 0 : (int64_t)shortest;
}

/* A time namespace, as in a container that was restored, shifts all clocks but the real one. */
static int64_t clock_offset_s(const char *process, clockid_t clock)
{
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	g_autofree char *offsets =
		clock == CLOCK_REALTIME ? NULL : gt_proc_read("%s/timens_offsets", process);
	const char *line = offsets ? strstr(offsets, name) : NULL;
	return line ? strtoll(line + strlen(name), NULL, 10) : 0;
}

static struct timespec read_clock_of(const struct gt_target *target, clockid_t clock)
{
	struct timespec now = { 0 };
	g_autofree char *pid = g_strdup_printf("%d", target->pid);
	clock_gettime(clock, &now);
	now.tv_sec += clock_offset_s(pid, clock) - clock_offset_s("self", clock);
	return now;
}

static int64_t timeout_of(const struct gt_look *look, const struct gt_sample *sample,
			  const struct call *call)
{
	uint64_t argument = sample->syscall.argument[call->timeout_argument];
	if (call->timeout == MILLISECONDS)
		return (int)argument < 0 ? GT_ABSENT : (int)argument * GT_MILLISECOND;
	if (call->timeout == UNTIMED || !argument)
		return GT_ABSENT;
	uint64_t width = gt_arch_time_bytes(sample->syscall.number);
	uint64_t seconds = time_field(look, sample, argument, width);
	uint64_t fraction = time_field(look, sample, argument + width, sizeof(int32_t));
	fraction = fraction * (call->timeout == TIMEVAL ? 1000 : 1) % GT_SECOND;

	clockid_t clock;
	struct timespec now = { 0 };
	bool absolute = is_deadline(call, sample->syscall.argument, &clock);
	if (absolute && look->target->core)
		return seconds > UINT32_MAX ? GT_ABSENT
					    : length_until(sample, seconds * GT_SECOND + fraction);
	if (absolute)
		now = read_clock_of(look->target, clock);
	if (seconds > (uint64_t)(now.tv_sec + LONGEST_TIMEOUT_S))
		return GT_ABSENT;
	int64_t left =
		((int64_t)seconds - now.tv_sec) * GT_SECOND + (int64_t)fraction - now.tv_nsec;
	return MAX(left, 0) + (absolute ? MAX(sample->blocked_ns, 0) : 0);
}

static void add_relatives(const GArray *relatives, int local_pid, struct gt_thread *thread)
{
	for (unsigned i = 0; i < relatives->len; i++) {
		int pid = (int)gt_number_at(relatives, i), as_seen_inside;
		int64_t switches;
		if (!gt_numbers_have(thread->peers, pid) &&
		    gt_proc_thread_status(pid, pid, &as_seen_inside, &switches) &&
		    (local_pid <= 0 || as_seen_inside == local_pid))
			gt_number_add(thread->peers, pid);
	}
}

void gt_waits_decode_children(const struct gt_look *look, int local_pid, struct gt_thread *thread)
{
	if (!look->target->core)
		add_relatives(gt_process_tree_children(look->index->tree, look->target->pid),
			      local_pid, thread);
	else if (local_pid > 0 && !gt_numbers_have(thread->peers, local_pid))
		gt_number_add(thread->peers, local_pid);
}

void gt_waits_decode_descendant(const struct gt_look *look, int local_pid, struct gt_thread *thread)
{
	if (local_pid <= 0)
		return;
	if (look->target->core) {
		gt_waits_decode_children(look, local_pid, thread);
		return;
	}
	g_autoptr(GArray) descendants =
		gt_process_tree_descendants(look->index->tree, look->target->pid);
	add_relatives(descendants, local_pid, thread);
}

static void decode_lock(const struct gt_look *look, int fd, struct gt_thread *thread)
{
	int tid = look->target->live_tid;
	g_autofree char *path = tid ? gt_proc_link("%d/fd/%d", tid, fd) : NULL;
	struct statx file;
	if (path && gt_proc_stat_descriptor(tid, fd, &file))
		gt_waits_decode_file_lock(look, path, file.stx_ino, thread);
}

static void decode_path(const struct gt_look *look, int directory, uint64_t address,
			struct gt_thread *thread)
{
	char name[PATH_MAX];
	name[gt_target_copy(look->target, address, name, sizeof name - 1)] = '\0';
	int tid = look->target->live_tid;
	g_autofree char *base = directory == AT_FDCWD || *name == '/' || !tid
					? NULL
					: gt_proc_link("%d/fd/%d", tid, directory);
	g_autofree char *path = g_build_filename(base ? base : "", name, NULL);
	if (*path)
		gt_waits_decode_file(look, path, thread);
}

/* The pollers of native libraries hold many connections, and say nothing about the user's work. */
static void decode_polled(const struct gt_look *look, const uint64_t *argument,
			  const struct call *call, struct gt_thread *thread)
{
	if (call->subject != POLLS_SET && argument[call->subject == POLLS_FDS] == 0)
		thread->wait = GT_WAIT_SLEEP;
	else if (thread->role == GT_ROLE_HELPER && (call->subject != POLLS_FDS || argument[1] > 1))
		return;
	else if (call->subject == POLLS_FDS)
		gt_waits_decode_poll(look, argument, thread);
	else if (call->subject == SELECTS_FDS)
		gt_waits_decode_select(look, argument, thread);
	else
		gt_waits_decode_epoll(look, argument, thread);
}

static void decode_call(const struct gt_look *look, const struct gt_sample *sample,
			const struct call *call, struct gt_thread *thread)
{
	const uint64_t *argument = sample->syscall.argument;
	thread->wait = call->wait;
	thread->timeout_ns = timeout_of(look, sample, call);
	// A core does not tell where a socket leads, so it may be to another host.
	if (look->target->core && GT_MATCHES(thread->syscall, "recv*", "send*"))
		thread->wait = GT_WAIT_NETWORK;
	switch (call->subject) {
	case FUTEX:
		gt_waits_decode_futex(look, sample, thread);
		break;
	case READS_FD:
	case WRITES_FD:
		gt_waits_decode_descriptors(
			look, &(struct gt_polled){ (int)argument[0], call->subject == WRITES_FD },
			1, thread);
		break;
	case POLLS_FDS:
	case SELECTS_FDS:
	case POLLS_SET:
		decode_polled(look, argument, call, thread);
		break;
	case LOCKS_FD:
		decode_lock(look, (int)argument[0], thread);
		break;
	case NAMES_PATH:
		decode_path(look, AT_FDCWD, argument[0], thread);
		break;
	case NAMES_PATH_AT:
		decode_path(look, (int)argument[0], argument[1], thread);
		break;
	case CHILD_BY_PID:
		gt_waits_decode_children(look, (int)argument[0], thread);
		break;
	case CHILD_BY_ID:
		gt_waits_decode_children(look, argument[0] == P_PID ? (int)argument[1] : 0, thread);
		break;
	case NOTHING:
		break;
	}
}

/* In state D outside a system call a thread waits for a page, often one of its own code. */
static void decode_outside_call(const struct gt_look *look, const struct gt_sample *sample,
				struct gt_thread *thread)
{
	if (!sample->stack_bytes && !sample->stop_was_forbidden)
		return;
	thread->wait = sample->stat.state == 'D' ? GT_WAIT_FILE : GT_WAIT_NONE;
	const struct gt_image *image =
		gt_target_image(look->target, sample->registers.value[GT_NATIVE->pc]);
	if (thread->wait == GT_WAIT_FILE && image && image->stalled_mount)
		gt_waits_decode_file(look, image->path, thread);
}

static void decode_thread(const struct gt_look *look, const struct gt_sample *sample,
			  struct gt_thread *thread)
{
	int64_t number = original_number(sample);
	if (number == GT_ABSENT) {
		decode_outside_call(look, sample, thread);
		return;
	}
	thread->syscall = name_of(number);
	thread->wait = sample->stat.state == 'R' ? GT_WAIT_NONE : GT_WAIT_FILE;
	thread->wait_digest = gt_syscall_digest(&sample->syscall, &sample->registers);
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i].number == number)
			decode_call(look, sample, &calls[i], thread);
}

void gt_waits_decode(const struct gt_look *look)
{
	gt_each(struct gt_sample, sample, look->samples)
		decode_thread(look, sample, gt_look_thread(look, sample));
}
