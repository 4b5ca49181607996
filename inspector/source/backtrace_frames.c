#include "inspector/source/backtrace_frames.h"

#include <string.h>

#include "common/base/text.h"
#include "common/elf/demangle.h"
#include "common/freestanding/limits.h"
#include "inspector/frameworks/annotate.h"
#include "inspector/frameworks/threads.h"

enum {
	WAIT_DEPTH = 3, /**< How far from the top a system call's wrapper is. */
	LOCK_DEPTH = 10,
	CANCELLATION_DEPTH = 3,
	USUAL_NAME_BYTES = 100,
};

static const char *skip_address(const char *text)
{
	if (!g_str_has_prefix(text, "0x"))
		return text;
	text += 2 + strspn(text + 2, "0123456789abcdef");
	text += strspn(text, " ");
	text += g_str_has_prefix(text, "in") ? 2 : 0;
	return text + strspn(text, " ");
}

/* Returns the position after the bracket that closes the one at @p text, or the end. */
static const char *skip_brackets(const char *text)
{
	int depth = 0;
	do
		depth += strchr("<([{", *text++) ? 1 : -1;
	while (depth > 0 && *(text += strcspn(text, "<([{>)]}")));
	return text;
}

static const char *skip_qualifiers(const char *text)
{
	text += strspn(text, " ");
	text += g_str_has_prefix(text, "const") ? strlen("const") : 0;
	return text + strspn(text, " &");
}

static const char *skip_operator(const char *text)
{
	return text + (strchr("([", *text) && text[1] ? 2 : strspn(text, "<>=-(["));
}

/* Appends the next piece of the name to @p name. Returns its end, or NULL if the name is done. */
static const char *take_piece(const char *text, GString *name)
{
	const char *end = text + 1;
	bool was_return_type = false;
	if (*text == '(' && g_str_has_prefix(text, "(anonymous")) {
		end = skip_brackets(text);
		end += strspn(end, ":");
	} else if (g_str_has_suffix(name->str, "operator") && strchr("(<>[-", *text)) {
		end = skip_operator(text);
		g_string_append_len(name, text, end - text);
	} else if (*text == '{') {
		end = skip_brackets(text);
		g_string_append(name, "{lambda}");
	} else if (*text == '<' || *text == '[') {
		end = skip_brackets(text);
		was_return_type = g_ascii_isalpha(*end); // the space after the return type was lost
	} else if (*text == '(') {
		// A function's parameters end its name, unless something is defined within it.
		end = skip_qualifiers(skip_brackets(text));
		was_return_type = g_str_equal(name->str, "decltype");
		if (!was_return_type && !g_str_has_prefix(end, "::"))
			return NULL;
	} else if (*text == ' ') {
		was_return_type =
			g_ascii_isalpha(*end) || *end == '_' || g_str_has_prefix(end, "(anonymous");
	} else {
		// After the word "operator", the signs > and - start a piece too.
		end += strcspn(end, "(<[{ >-");
		g_string_append_len(name, text,
				    MIN(end - text, GT_MAX_NAME_BYTES - (gssize)name->len));
	}
	if (was_return_type)
		g_string_truncate(name, 0);
	return end;
}

char *gt_backtrace_function(const char *text)
{
	text = skip_address(text);
	if (g_str_has_prefix(text, "<signal"))
		return g_strdup("<signal handler called>");
	g_autoptr(GString) name = g_string_sized_new(USUAL_NAME_BYTES);
	while (text && *text && name->len < GT_MAX_NAME_BYTES)
		text = take_piece(text, name);
	if (!name->len || g_str_has_prefix(name->str, "??"))
		return NULL;
	name->str[strcspn(name->str, "@")] = '\0';
	if (g_str_has_prefix(name->str, "_Z") || g_str_has_prefix(name->str, "_GLOBAL_"))
		return gt_demangle_short(name->str);
	return g_strndup(name->str, strcspn(name->str, "."));
}

/* glibc's own symbols give a function such names as __GI___libc_read. */
static const char *public_name(const char *function)
{
	for (const char *before = NULL; function != before;) {
		before = function;
		function += strspn(function, "_");
		function += g_str_has_prefix(function, "GI_") ? strlen("GI_") : 0;
		function += g_str_has_prefix(function, "libc_") ? strlen("libc_") : 0;
	}
	return function;
}

/* From glibc 2.41 a wrapper makes its call through three more functions, which are private. */
static unsigned cancellation_frames(const struct gt_stack *stack)
{
	unsigned count = 0;
	for (; count < MIN(CANCELLATION_DEPTH, stack->frames->len); count++) {
		const struct gt_frame *frame = stack->frames->pdata[count];
		if (frame->function ? !GT_MATCHES(frame->function, "*syscall_cancel*")
				    : !GT_MATCHES(frame->module, "libc.so*"))
			break;
	}
	return count;
}

static const char *find(const struct gt_stack *stack, unsigned depth, const char *const *patterns)
{
	depth += cancellation_frames(stack);
	for (unsigned i = 0; i < MIN(depth, stack->frames->len); i++) {
		const struct gt_frame *frame = stack->frames->pdata[i];
		if (frame->function && gt_glob_matches(public_name(frame->function), patterns))
			return frame->function;
	}
	return NULL;
}
static void find_wait(const struct gt_stack *stack, struct gt_thread *thread)
{
	static const struct {
		enum gt_wait_kind wait;
		unsigned depth;
		const char *patterns[9];
	} kinds[] = {
		{ GT_WAIT_GIL,
		  LOCK_DEPTH,
		  { "take_gil", "PyEval_RestoreThread", "PyEval_Acquire*", "PyGILState_Ensure" } },
		{ GT_WAIT_PYTHON_LOCK,
		  LOCK_DEPTH,
		  { "PyThread_acquire_lock*", "PyMutex_LockTimed" } },
		{ GT_WAIT_JOIN, LOCK_DEPTH, { "pthread_*join*" } },
		{ GT_WAIT_MUTEX,
		  WAIT_DEPTH,
		  { "lll_lock_wait*", "pthread_mutex_*lock*", "pthread_rwlock_*lock*" } },
		{ GT_WAIT_MUTEX,
		  LOCK_DEPTH,
		  { "nsync::nsync_mu_lock", "nsync::nsync_mu_rlock", "absl::*Mutex::LockSlow" } },
		{ GT_WAIT_CONDITION,
		  WAIT_DEPTH,
		  { "pthread_cond_*wait*", "futex_*wait*", "do_futex_wait*", "*sem_*wait*" } },
		{ GT_WAIT_CONDITION,
		  LOCK_DEPTH,
		  { "nsync::nsync_mu_semaphore_p*", "*FutexWaiter::Wait*",
		    "AbslInternalPerThreadSemWait*", "std::*_M_futex_wait*" } },
		{ GT_WAIT_SLEEP,
		  WAIT_DEPTH,
		  { "nanosleep", "clock_nanosleep*", "sleep", "usleep", "pause", "sigsuspend",
		    "sig*wait*" } },
		{ GT_WAIT_EVENTS,
		  WAIT_DEPTH,
		  { "epoll_*wait", "poll", "ppoll", "select", "pselect*", "accept", "accept4" } },
		{ GT_WAIT_CHILD, WAIT_DEPTH, { "wait", "wait[34]", "waitpid", "waitid" } },
		{ GT_WAIT_SOCKET,
		  WAIT_DEPTH,
		  { "recv", "recvfrom", "recvmsg", "send", "sendto", "sendmsg", "connect" } },
		{ GT_WAIT_FILE,
		  WAIT_DEPTH,
		  { "read", "readv", "pread*", "write", "writev", "open", "open64", "flock" } },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		const char *function = find(stack, kinds[i].depth, kinds[i].patterns);
		if (!function)
			continue;
		thread->wait = kinds[i].wait;
		thread->syscall =
			g_strdup(kinds[i].depth == WAIT_DEPTH && kinds[i].wait != GT_WAIT_MUTEX &&
						 kinds[i].wait != GT_WAIT_CONDITION
					 ? public_name(function)
					 : "futex");
		return;
	}
	const struct gt_frame *top = stack->frames->pdata[0];
	if (top->function && !stack->cut &&
	    !GT_MATCHES(top->function, "*syscall*", "*ioctl", "*sched_yield"))
		thread->wait = GT_WAIT_NONE;
}

void gt_backtrace_interpret(struct gt_process *process)
{
	gt_process_annotate(process);
	// Most threads share a few stacks, so each stack's wait is looked for once.
	g_autofree const struct gt_thread **firsts =
		g_new0(const struct gt_thread *, process->stacks->len);
	gt_each(struct gt_thread, thread, process->threads) {
		const struct gt_thread *first = firsts[thread->stack];
		if (first) {
			thread->wait = first->wait;
			thread->syscall = g_strdup(first->syscall);
		} else {
			find_wait(process->stacks->pdata[thread->stack], thread);
			firsts[thread->stack] = thread;
		}
	}
	gt_each(struct gt_thread, thread, process->threads) {
		gt_thread_refine_wait(process, thread);
		gt_thread_classify(process, thread);
	}
	// The threads now have entries, which have facts of their own.
	gt_process_annotate(process);
}
