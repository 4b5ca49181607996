#include "inspector/source/watch.h"

#include <stdlib.h>

#include "common/process/procfs.h"

struct counters {
	int64_t cpu_ns, switches, read_bytes, written_bytes;
};

struct gt_watch {
	int pid;
	int64_t began_ns;
	GHashTable *before; /**< Counters by tid. */
};

static bool read_counters(int pid, int tid, struct counters *ret)
{
	int local_tid;
	struct gt_proc_stat stat;
	if (!gt_proc_stat(pid, tid, &stat) ||
	    !gt_proc_thread_status(pid, tid, &local_tid, &ret->switches))
		return false;
	g_autofree char *io = gt_proc_read("%d/task/%d/io", pid, tid);
	ret->cpu_ns = stat.cpu_ns;
	// read_bytes adds the pages of mapped files, which rchar omits.
	ret->read_bytes = strtoll(gt_proc_field(io, "rchar"), NULL, 10) +
			  strtoll(gt_proc_field(io, "read_bytes"), NULL, 10);
	ret->written_bytes = strtoll(gt_proc_field(io, "wchar"), NULL, 10);
	return true;
}

struct gt_watch *gt_watch_begin(int pid)
{
	struct gt_watch *watch = g_new(struct gt_watch, 1);
	*watch = (struct gt_watch){ pid, 0, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	g_autoptr(GArray) tids = gt_proc_numbers("%d/task", pid);
	for (unsigned i = 0; i < tids->len; i++) {
		struct counters counters;
		if (read_counters(pid, g_array_index(tids, int, i), &counters))
			g_hash_table_insert(watch->before,
					    GINT_TO_POINTER(g_array_index(tids, int, i)),
					    g_memdup2(&counters, sizeof counters));
	}
	watch->began_ns = gt_now_ns();
	return watch;
}

void gt_watch_free(struct gt_watch *watch)
{
	if (watch)
		g_hash_table_unref(watch->before);
	g_free(watch);
}

/*
 * Counts only bytes in the direction of the wait, so that printing "still waiting" is no progress.
 * Sockets have their own count, because the kernel's I/O counters omit recv().
 */
static int64_t moved_bytes(const struct gt_thread *earlier, const struct gt_thread *thread,
			   int64_t read, int64_t written)
{
	if (thread->socket)
		return earlier && earlier->socket == thread->socket
			       ? (int64_t)MIN(thread->socket_bytes - earlier->socket_bytes,
					      INT32_MAX)
			       : 0;
	if (thread->wait == GT_WAIT_PIPE_WRITE)
		return written;
	return thread->wait == GT_WAIT_FILE || thread->wait == GT_WAIT_NONE ? read + written : read;
}

static void count(const struct gt_watch *watch, const struct gt_thread *earlier,
		  struct gt_thread *thread)
{
	static const struct counters at_birth = { .switches = -1 }; // Starting counts as waking.
	const struct counters *before =
		g_hash_table_lookup(watch->before, GINT_TO_POINTER(thread->tid));
	before = before ? before : &at_birth;
	struct counters after;
	if (!read_counters(watch->pid, (int)thread->tid, &after)) {
		after = *before;
		after.switches++;
	}
	thread->cpu_ns = after.cpu_ns - before->cpu_ns;
	thread->wakeups = after.switches - before->switches;
	// gVisor counts no switches, so there only a change shows that a thread has run.
	if (!after.switches && !thread->wakeups)
		thread->wakeups = thread->cpu_ns > 0 || !earlier ||
				  earlier->wait_digest != thread->wait_digest;
	int64_t bytes = moved_bytes(earlier, thread, after.read_bytes - before->read_bytes,
				    after.written_bytes - before->written_bytes);
	thread->moved_bytes = bytes > 0 ? bytes : GT_ABSENT;
}

void gt_watch_count(const struct gt_watch *watch, const struct gt_process *earlier,
		    struct gt_process *later)
{
	later->watched_ns = gt_now_ns() - watch->began_ns;
	later->stopped_ns = MAX(later->stopped_ns, earlier->stopped_ns);
	gt_each(struct gt_thread, thread, later->threads)
		count(watch, gt_process_thread(earlier, thread->tid), thread);
}
