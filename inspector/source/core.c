#include "inspector/source/core.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "common/freestanding/slots/layout.h"
#include "common/process/core.h"
#include "inspector/frameworks/annotate.h"
#include "inspector/source/attach.h"
#include "inspector/source/merge.h"
#include "inspector/source/slots.h"

static bool starts_with(int fd, uint64_t offset, const char *magic)
{
	char head[sizeof GT_SLOTS_MAGIC];
	return gt_fd_read_at(GINT_TO_POINTER(fd), offset, head, strlen(magic)) &&
	       memcmp(head, magic, strlen(magic)) == 0;
}

bool gt_stream_is_elf(FILE *stream)
{
	char start[SELFMAG];
	return gt_stream_peek(stream, start, SELFMAG) == SELFMAG &&
	       memcmp(start, ELFMAG, SELFMAG) == 0;
}

/* Returns NULL, with no error, if the process was not instrumented. */
static struct gt_snapshot *read_slots(const struct gt_core *core, GError **error)
{
	struct gt_peek peek = { gt_fd_read_at, GINT_TO_POINTER(core->fd) };
	for (unsigned i = 0; i < core->segments->len; i++) {
		const struct gt_core_segment *segment =
			&g_array_index(core->segments, struct gt_core_segment, i);
		if (segment->bytes >= sizeof(struct gt_slots) &&
		    starts_with(core->fd, segment->offset, GT_SLOTS_MAGIC))
			return gt_snapshot_from_slots(&peek, segment->offset, GT_ABSENT,
						      GT_DEPTH_DETAILS, "core", error);
	}
	return NULL;
}

static struct gt_snapshot *read_foreign(const struct gt_core *core, GError **error)
{
	struct gt_snapshot *report = read_slots(core, error);
	if (report)
		gt_gap_add(((struct gt_process *)report->processes->pdata[0])->gaps,
			   "stacks, and waits outside the runtime",
			   "of another processor's core, only the runtime's slots are read",
			   "use a graphtop built for that processor");
	else if (!*error)
		gt_fail(error, GT_ERROR_FORMAT,
			"the core is not of an %s process; use a graphtop built for its processor",
			GT_NATIVE->name);
	return report;
}

/* Threads have no names in a core, so the runtime's server is known by its code. */
static void name_server_thread(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads) {
		const struct gt_stack *stack = process->stacks->pdata[thread->stack];
		gt_each(struct gt_frame, frame, stack->frames)
			if (GT_MATCHES(frame->module, "libgraphtop*") &&
			    GT_MATCHES(frame->function, "serve"))
				gt_text_replace(&thread->name, g_strdup(GT_SERVER_THREAD_NAME));
	}
}

static void add_slots(const struct gt_core *core, struct gt_process *process)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_snapshot) report = read_slots(core, &error);
	if (error)
		gt_process_add_decisive_gap(process, "what the instrumented runtime reports",
					    error->message,
					    "use a whole core and a current graphtop");
	if (!report)
		return;
	struct gt_process *reported = report->processes->pdata[0];
	g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < core->threads->len; i++) {
		const struct gt_core_thread *thread =
			&g_array_index(core->threads, struct gt_core_thread, i);
		g_hash_table_insert(tids, GINT_TO_POINTER(thread->local_tid),
				    GINT_TO_POINTER(thread->tid));
	}
	name_server_thread(process);
	if (reported->host)
		gt_text_replace(&process->host, g_strdup(reported->host));
	gt_merge_report_by(process, reported, tids);
	// The runtime's own clock is the only one in a core.
	gt_each(struct gt_thread, told, reported->threads) {
		struct gt_thread *thread = gt_process_thread(process, told->tid);
		if (thread && thread->wait != GT_WAIT_NONE)
			thread->blocked_ns = told->blocked_ns;
	}
}

static void add_gaps(const struct gt_core *core, const struct gt_target *target, const char *path,
		     struct gt_process *process)
{
	if (core->missing_bytes) {
		g_autofree char *size = g_format_size(core->missing_bytes);
		g_autofree char *why = g_strdup_printf("%s is cut short by %s", path, size);
		gt_process_add_decisive_gap(process, "part of the process's memory", why,
					    "raise `ulimit -c`, make room, and take another core");
	} else if (!target->program || !target->program->has_code) {
		gt_process_add_decisive_gap(process, "the process's code",
					    "the core does not tell which files were loaded",
					    "set /proc/PID/coredump_filter to 0x33, its default");
	}
	if (core->crash_signal) {
		g_autofree char *what =
			g_strdup_printf("whether pid %d would have hung", core->pid);
		g_autofree char *why =
			g_strdup_printf("it crashed in thread %d: %s",
					g_array_index(core->threads, struct gt_core_thread, 0).tid,
					g_strsignal(core->crash_signal));
		gt_process_add_decisive_gap(process, what, why,
					    "read that thread's stack in `graphtop stacks`");
	}
}

/* Each evaluation frame of the interpreter runs at least one Python frame. */
static bool is_whole(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_stack *stack = process->stacks->pdata[thread->stack];
	unsigned evaluations = 0;
	gt_each(struct gt_frame, frame, stack->frames)
		evaluations += GT_MATCHES(frame->function, "_PyEval_EvalFrameDefault*");
	gt_each(struct gt_python_frame, frame, thread->python)
		if (frame->line == GT_ABSENT)
			return false;
	return !stack->cut && evaluations <= thread->python->len;
}

/* Records a gap if a stack is damaged, because that thread may be the one that hangs. */
static void check_threads(const char *path, struct gt_process *process)
{
	bool are_whole = true;
	gt_each(struct gt_thread, thread, process->threads)
		are_whole = are_whole && is_whole(process, thread);
	if (are_whole || process->incomplete)
		return;
	g_autofree char *why = g_strdup_printf("some stacks in %s cannot be followed", path);
	gt_process_add_decisive_gap(process, "what some threads do", why,
				    "if the core is damaged, copy it again or take another");
}

static struct gt_snapshot *read_native(const struct gt_core *core, const char *path)
{
	struct gt_snapshot *snapshot = gt_snapshot_new();
	struct gt_process *process = gt_snapshot_add_process(snapshot);
	process->source = g_strdup("core");
	process->host = g_strdup("unknown");
	process->pid = core->pid;
	process->parent = core->parent;
	process->command = g_strdup(*core->command ? core->command : core->name);
	process->forked = core->forked;
	process->state = core->was_stopped ? GT_PROCESS_STOPPED : GT_PROCESS_RUNNING;
	g_autoptr(gt_target) target = gt_core_target(core);
	add_gaps(core, target, path, process);
	gt_attach_decode(target, process, GT_DEPTH_DETAILS, NULL);
	check_threads(path, process);
	add_slots(core, process);
	gt_process_annotate(process);
	if (process->progress == GT_ABSENT)
		gt_gap_add(process->gaps, "how long the waits have lasted",
			   "a core shows one instant, and neither pipes nor sockets",
			   "if the job may only have been slow, run `graphtop why` on it live");
	return snapshot;
}

/* Reading a core needs seeking, so one that is compressed or comes through a pipe is copied. */
static int open_seekable(struct gt_input *input, GError **error)
{
	struct stat status;
	if (!input->is_compressed && fstat(fileno(input->stream), &status) == 0 &&
	    S_ISREG(status.st_mode))
		return fcntl(fileno(input->stream), F_DUPFD_CLOEXEC, 0);
	// The type is at the same place in both classes.
	Elf32_Ehdr header = { 0 };
	gt_stream_peek(input->stream, &header, sizeof header);
	if (header.e_type != ET_CORE && header.e_type != GUINT16_SWAP_LE_BE(ET_CORE)) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is an ELF file, but no core", input->name);
		return -1;
	}
	input->most_gib = GT_MAX_CORE_GIB;
	return gt_input_spool(input, error);
}

bool gt_snapshot_read_core(struct gt_snapshot *snapshot, struct gt_input *input, GError **error)
{
	const char *path = input->name;
	GError *failure = NULL;
	int fd = open_seekable(input, &failure);
	if (failure) {
		g_propagate_error(error, failure);
		return false;
	}
	g_autoptr(gt_core) core = gt_core_open(fd, &failure);
	g_autoptr(gt_snapshot) read = NULL;
	if (core)
		read = core->threads->len ? read_native(core, path) : read_foreign(core, &failure);
	if (!read) {
		g_propagate_prefixed_error(error, failure, "%s: ", path);
		return false;
	}
	// A core does not name its host, and every container has a pid 1.
	struct gt_process *process = read->processes->pdata[0];
	if (gt_snapshot_process(snapshot, process, process->pid))
		gt_text_replace(&process->pid_namespace, g_strdup(path));
	gt_snapshot_move(snapshot, read);
	return true;
}
