#include "inspector/analyze/explain/backtrace_notes.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"

enum {
	MOST_NAMED = 3
};

#define WAITS(kind) (1U << GT_WAIT_##kind)
#define PARKED (WAITS(CONDITION) | WAITS(UNKNOWN) | WAITS(EVENTS) | WAITS(SLEEP))
#define ANY_WAIT UINT_MAX

struct note {
	const char *id; /**< Scripts match on this: never rename one. */
	unsigned waits;
	unsigned kinds; /**< If not 0, the stack must have a frame of one of these kinds. */
	const char *meaning, *advice;
};

/* A thread gets the first note that fits it. The report lists the notes in this order. */
static const struct note notes[] = {
	{ "backtrace-crash", ANY_WAIT, GT_FRAME_CRASH, "a crash, not a wait",
	  "Read the last lines that the program printed. Start it with `graphtop run` to record "
	  "the step that fails." },
	{ "backtrace-lock", WAITS(MUTEX), 0, "a wait for a lock that another thread holds",
	  "Run `graphtop why PID`, which reads who owns a pthread mutex. If the process was "
	  "forked, the owner may have stayed in the parent." },
	{ "backtrace-input", PARKED | WAITS(FILE) | WAITS(SOCKET) | WAITS(PYTHON_LOCK),
	  GT_FRAME_AWAITS_INPUT, "a wait for the input pipeline",
	  "Run `graphtop why PID`, which follows the pipeline to the stage that delivers "
	  "nothing." },
	{ "backtrace-python-op", ~WAITS(NONE), GT_FRAME_RUNS_PYTHON_OP,
	  "a Python function that blocks inside a step",
	  "Run `graphtop stacks PID` for its Python frames, and `graphtop why PID` for what it "
	  "waits for." },
	{ "backtrace-cluster-start", PARKED, GT_FRAME_AWAITS_CLUSTER,
	  "a wait for the other tasks of the cluster to answer, before any step",
	  "See that every task in the cluster's definition has been started. `graphtop collect`, "
	  "then `graphtop why`, names the one that is missing." },
	{ "backtrace-collective", PARKED | WAITS(SOCKET) | WAITS(SPIN), GT_FRAME_AWAITS_COLLECTIVE,
	  "a wait for other ranks, whose cause is usually in one that has not joined",
	  "Capture all ranks while it hangs: `graphtop why PID` on one host, or `graphtop collect "
	  "--ssh HOSTS -o DIR` and `graphtop why DIR` on several." },
	{ "backtrace-distributed-step", PARKED, GT_FRAME_AWAITS_DISTRIBUTED_STEP,
	  "a wait for a distributed step, whose cause is usually in another process",
	  "Capture all tasks while it hangs: `graphtop why PID` on one host, or `graphtop collect "
	  "--ssh HOSTS -o DIR` and `graphtop why DIR` on several." },
	{ "backtrace-step", PARKED, GT_FRAME_ENTRY | GT_FRAME_AWAITS_STEP,
	  "a wait for a step, such as one that is pending on a queue, a collective or a slow "
	  "kernel",
	  "Run `graphtop why PID` while it hangs. A pending node holds no thread, so no backtrace "
	  "shows it." },
	{ "backtrace-gil", WAITS(GIL), 0,
	  "a wait for Python's global lock, which is normal unless its holder is stuck",
	  "Run `graphtop why PID`, which finds the holder and watches whether it moves." },
	{ "backtrace-spin", WAITS(SPIN), 0,
	  "a thread that spins while it waits for a device, a peer or another thread",
	  "Run `graphtop why PID`, which watches whether that wait ends." },
	{ "backtrace-io", WAITS(FILE) | WAITS(SOCKET) | WAITS(CHILD), 0,
	  "a wait for a file, a connection or a child process",
	  "Run `graphtop why PID`, which names the file or the process at the other end." },
	{ "backtrace-thread", WAITS(JOIN) | WAITS(PYTHON_LOCK) | WAITS(CONDITION), 0,
	  "a wait for another thread",
	  "Run `graphtop stacks PID` for every thread's Python frames, and `graphtop why PID` for "
	  "who waits for whom." },
	{ "backtrace-computing", WAITS(NONE), 0, "a thread that computes, and no wait",
	  "Run `graphtop why --watch 30 PID`, which tells a slow step from an endless one." },
	{ "backtrace-idle", ANY_WAIT, 0, "no step, and no wait that is a sign of trouble",
	  "If this is a server or an idle worker, the cause is elsewhere: capture every task with "
	  "`graphtop collect`. Otherwise run `graphtop why PID`." },
};

/* Returns the outermost frame of a kind that @p note requires, or NULL. */
static const struct gt_frame *frame_of(const struct gt_process *process,
				       const struct gt_thread *thread, const struct note *note)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	for (unsigned i = stack && stack->kinds & note->kinds ? stack->frames->len : 0; i-- > 0;)
		if (gt_stack_frame(stack, i)->facts.kinds & note->kinds)
			return gt_stack_frame(stack, i);
	return NULL;
}

static const struct note *note_of(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct note *idle = &notes[G_N_ELEMENTS(notes) - 1];
	if (process->fatal_signal && process->threads->len == 1)
		return notes;
	bool waits_by_design =
		thread->wait == GT_WAIT_WORK || thread->wait == GT_WAIT_SERVER ||
		(thread->role == GT_ROLE_HELPER && (WAITS(JOIN) | PARKED) & 1U << thread->wait);
	for (const struct note *note = notes; note != idle; note++)
		if (note->waits & 1U << thread->wait &&
		    (note->kinds ? frame_of(process, thread, note) != NULL : !waits_by_design))
			return note;
	return idle;
}

static char *place_of(const struct gt_process *process, const struct gt_thread *thread,
		      const struct note *note)
{
	const struct gt_frame *shown = frame_of(process, thread, note);
	if (shown && thread->entry && GT_MATCHES(note->id, "*-step", "*-start"))
		return g_strconcat("in ", gt_thread_entry_name(thread), NULL);
	if (shown && shown->function)
		return g_strconcat("in ", gt_frame_name(shown), NULL);
	if (thread->wait == GT_WAIT_WORK)
		return g_strdup("idle in a thread pool");
	if (thread->wait == GT_WAIT_SERVER)
		return g_strdup_printf("in %s()", gt_words_call(process, thread));
	if (thread->role == GT_ROLE_HELPER && note == &notes[G_N_ELEMENTS(notes) - 1])
		return g_strdup("in the background of the runtime");
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	for (unsigned i = 0; stack && i < stack->frames->len; i++) {
		const struct gt_frame *frame = stack->frames->pdata[i];
		bool is_wrapper = frame->facts.kinds & GT_FRAME_SYSTEM ||
				  GT_MATCHES(frame->function, "__*", "*futex*");
		if (frame->function && !is_wrapper)
			return g_strconcat("in ", gt_frame_name(frame), NULL);
	}
	return thread->syscall ? g_strdup_printf("in %s()", thread->syscall)
			       : g_strdup("in code without symbols");
}

static void add_places(struct gt_finding *finding, const struct gt_process *process,
		       const GPtrArray *threads, const struct note *note)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new();
	g_autoptr(GHashTable) tids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							   (GDestroyNotify)g_ptr_array_unref);
	gt_each(struct gt_thread, thread, threads) {
		g_autofree char *place = place_of(process, thread, note);
		GPtrArray *there = g_hash_table_lookup(tids, place);
		if (!there) {
			there = g_ptr_array_new_with_free_func(g_free);
			g_ptr_array_add(places, place);
			g_hash_table_insert(tids, g_steal_pointer(&place), there);
		}
		g_ptr_array_insert(there, thread->tid == process->pid ? 0 : -1,
				   g_strdup_printf("%" PRId64 "%s", thread->tid,
						   thread->tid == process->pid ? " (main)" : ""));
	}
	gt_each(char, place, places) {
		const GPtrArray *there = g_hash_table_lookup(tids, place);
		g_autofree char *list = gt_text_list(there, MOST_NAMED);
		if (process->threads->len == 1)
			gt_finding_add_evidence(finding, "The thread is %s.", place);
		else if (there->len > MOST_NAMED)
			gt_finding_add_evidence(finding, "%u threads are %s.", there->len, place);
		else
			gt_finding_add_evidence(
				finding, there->len > 1 ? "Threads %s are %s." : "Thread %s is %s.",
				list, place);
	}
}

void gt_backtrace_notes_add(const struct gt_process *process, GPtrArray *findings)
{
	GPtrArray *threads[G_N_ELEMENTS(notes)];
	for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
		threads[i] = g_ptr_array_new();
	gt_each(struct gt_thread, thread, process->threads)
		g_ptr_array_add(threads[note_of(process, thread) - notes], thread);
	for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
		g_autoptr(GPtrArray) these = threads[i];
		bool is_signalled = i == 0 && process->fatal_signal;
		if (!these->len && !is_signalled)
			continue;
		struct gt_finding *finding =
			gt_finding_printf(notes[i].id, GT_SEVERITY_NOTE, g_strdup(notes[i].advice),
					  "the backtrace shows %s.", notes[i].meaning);
		finding->path = g_strdup(process->host);
		if (is_signalled)
			gt_finding_add_evidence(finding, "The process got %s.",
						process->fatal_signal);
		add_places(finding, process, these, &notes[i]);
		g_ptr_array_add(findings, finding);
	}
}
