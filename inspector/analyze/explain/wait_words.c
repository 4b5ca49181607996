#include "inspector/analyze/explain/wait_words.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/motion.h"

static const struct object_words {
	const char *lead, *noun, *unnamed, *tail;
} object_words[] = {
	[GT_OBJECT_LOCK] = { "waits for", "lock", "a lock", "" },
	[GT_OBJECT_CONDITION] = { "waits on", "condition", "a condition", "" },
	[GT_OBJECT_EVENT] = { "waits for", "event", "an event", " to be set" },
	[GT_OBJECT_UNSHARED_EVENT] = { "is parked on", "event", "an event",
				       " that nothing else knows" },
	[GT_OBJECT_SEMAPHORE] = { "waits for", "semaphore", "a semaphore", "" },
	[GT_OBJECT_BARRIER] = { "waits at", "barrier", "a barrier", "" },
	[GT_OBJECT_EMPTY_QUEUE] = { "waits for an item from", "queue", "a queue", "" },
	[GT_OBJECT_FULL_QUEUE] = { "waits for room in", "queue", "a queue", "" },
	[GT_OBJECT_QUEUE_TASKS] = { "waits for the tasks of", "queue", "a queue", " to be done" },
	[GT_OBJECT_FUTURE] = { "waits for the result of", "future", "a future", "" },
	[GT_OBJECT_POOL_RESULT] = { "waits for", NULL, "a result from its pool", "" },
	[GT_OBJECT_PROCESS] = { "waits for", NULL, "a child process", "" },
	[GT_OBJECT_EVENT_LOOP] = { "waits in", NULL, "its event loop", "" },
	[GT_OBJECT_REQUEST] = { "waits for", NULL, "its next request", "" },
	[GT_OBJECT_SIGNAL] = { "waits for", NULL, "a signal", " that tells it to stop" },
	[GT_OBJECT_BATCH] = { "waits for", NULL, "a batch", "" },
};

static char *name_object(const struct gt_thread *thread)
{
	const struct object_words *words = &object_words[thread->object];
	if (thread->object == GT_OBJECT_BATCH && thread->batch != GT_ABSENT)
		return g_strdup_printf("batch %" PRId64, thread->batch);
	return words->noun && thread->object_name && !g_str_equal(words->noun, thread->object_name)
		       ? g_strconcat(words->noun, " ", thread->object_name, NULL)
		       : g_strdup(words->unnamed);
}

char *gt_words_lock(const struct gt_thread *thread)
{
	if (thread->wait == GT_WAIT_GIL)
		return g_strdup("the GIL");
	if (thread->wait == GT_WAIT_MUTEX || thread->wait == GT_WAIT_FILE_LOCK)
		return g_strdup(thread->wait_name);
	return thread->object == GT_OBJECT_LOCK ? name_object(thread) : NULL;
}

static char *describe_file(const struct gt_thread *thread)
{
	const char *verb = GT_MATCHES(thread->syscall, "open*")				 ? "opens"
			   : GT_MATCHES(thread->syscall, "*read", "read[v6]*", "pread*") ? "reads"
			   : GT_MATCHES(thread->syscall, "*write*", "*sync")		 ? "writes"
									     : "waits for";
	if (!thread->wait_name)
		return thread->syscall ? g_strdup_printf("is held in %s()", thread->syscall)
				       : g_strdup("waits for a page of memory");
	return g_strdup_printf("%s %s%s%s", verb, thread->wait_name, thread->mount ? " on " : "",
			       thread->mount ? thread->mount : "");
}

static char *describe_native(const struct gt_process *process, const struct gt_thread *thread)
{
	const char *function = gt_thread_user_function(process, thread, false);
	if (!function || GT_MATCHES(function, "Py*", "_Py*"))
		return g_strdup("waits in native code");
	return g_strdup_printf("waits in %s", function);
}

static char *describe_descriptor(const struct gt_thread *thread)
{
	const char *name = thread->wait_name;
	bool has_address = name && !GT_MATCHES(name, "socket:*", "pipe:*", "anon_inode:*");
	switch (thread->wait) {
	case GT_WAIT_PIPE_READ:
		return g_strconcat("reads ", has_address ? name : "a pipe", NULL);
	case GT_WAIT_PIPE_WRITE:
		return g_strconcat("writes to ", has_address ? name : "a pipe", " that is full",
				   NULL);
	case GT_WAIT_LISTEN:
		return g_strconcat("listens for clients", has_address ? " at " : NULL, name, NULL);
	case GT_WAIT_FILE_LOCK:
		return g_strconcat("waits for the lock on ", name ? name : "a file", NULL);
	case GT_WAIT_EVENTS:
		return has_address ? g_strconcat("waits for events, such as from ", name, NULL)
				   : g_strdup("waits for events");
	default:
		return has_address ? g_strconcat("waits on its connection to ", name, NULL)
				   : g_strdup("waits on a socket");
	}
}

char *gt_words_wait(const struct gt_process *process, const struct gt_thread *thread)
{
	bool is_plainer_below = thread->wait == GT_WAIT_LISTEN || thread->wait == GT_WAIT_NETWORK;
	if (thread->object != GT_OBJECT_NONE && !is_plainer_below) {
		g_autofree char *object = name_object(thread);
		return g_strconcat(object_words[thread->object].lead, " ", object,
				   object_words[thread->object].tail, NULL);
	}
	g_autofree char *lock = gt_words_lock(thread);
	switch (thread->wait) {
	case GT_WAIT_NONE:
		return g_strdup("computes");
	case GT_WAIT_SLEEP:
		return g_strdup(thread->polls && gt_thread_has_short_timeout(thread)
					? "sleeps in a loop"
					: "sleeps");
	case GT_WAIT_MUTEX:
	case GT_WAIT_GIL:
		return g_strconcat("waits for ", thread->wait == GT_WAIT_MUTEX ? "mutex " : "",
				   lock ? lock : "?", NULL);
	case GT_WAIT_JOIN:
		return g_strdup("waits for a thread to end");
	case GT_WAIT_CHILD:
		return g_strdup("waits for a child process");
	case GT_WAIT_FILE:
		return describe_file(thread);
	case GT_WAIT_TERMINAL:
		return g_strdup("waits for input at its terminal");
	case GT_WAIT_SPIN:
		return g_strconcat(GT_MATCHES(thread->state, "S") ? "" : "spins while it ",
				   "waits for ", thread->wait_name ? thread->wait_name : "?", NULL);
	case GT_WAIT_SERVER:
		return g_strdup("serves other tasks");
	case GT_WAIT_UNKNOWN:
		return g_strdup("waits for something that was not read");
	case GT_WAIT_CONDITION:
	case GT_WAIT_PYTHON_LOCK:
	case GT_WAIT_SEMAPHORE:
	case GT_WAIT_WORK:
		return describe_native(process, thread);
	default:
		return describe_descriptor(thread);
	}
}

char *gt_words_other_thread(const struct gt_process *process, const struct gt_vertex *vertex)
{
	g_autofree char *thread = gt_words_thread(vertex->process, vertex->thread);
	g_autofree char *owner = gt_words_process(vertex->process);
	if (vertex->process == process)
		return g_steal_pointer(&thread);
	return vertex->thread->tid == vertex->process->pid
		       ? g_steal_pointer(&owner)
		       : g_strconcat(thread, " of ", owner, NULL);
}

char *gt_words_place(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_python_frame *frame = gt_at(thread->python, gt_thread_user_frame(thread));
	return frame ? gt_python_frame_place(frame)
		     : g_strdup(gt_thread_user_function(process, thread, false));
}

static const char *activity_of(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	for (unsigned i = 0; stack && i < stack->frames->len; i++)
		if (gt_stack_frame(stack, i)->facts.activity)
			return gt_stack_frame(stack, i)->facts.activity;
	return NULL;
}

const char *gt_words_activity(const struct gt_process *process, const struct gt_thread *thread)
{
	const char *activity = activity_of(process, thread);
	if (thread->wait != GT_WAIT_CONDITION || thread->object != GT_OBJECT_NONE)
		return activity;
	gt_each(struct gt_thread, other, process->threads)
		if (!activity && other->role != GT_ROLE_APPLICATION &&
		    gt_thread_is_computing(process, other))
			activity = activity_of(process, other);
	return activity;
}
