#include "inspector/model/python_waits.h"

#include <inttypes.h>

#include "common/base/text.h"

/* A frame whose code was freed before it was read has no file, and is no place to show. */
bool gt_python_file_is_library(const char *file)
{
	return GT_MATCHES(file, "*/lib/python3*", "*/lib64/python3*", "*/site-packages/*",
			  "<frozen *", "[?]");
}

static bool is_frame(const struct gt_python_frame *frame, const char *file, const char *function)
{
	return GT_MATCHES(frame->function, function) && GT_MATCHES(frame->file, file);
}

unsigned gt_thread_own_frames(const struct gt_thread *thread)
{
	for (unsigned i = 0; i < thread->python->len; i++)
		if (is_frame(thread->python->pdata[i], "*multiprocess*/process.py", "_bootstrap"))
			return i + 1;
	return thread->python->len;
}

unsigned gt_thread_frames_outside_model(const struct gt_thread *thread)
{
	for (unsigned i = gt_thread_own_frames(thread); i-- > 0;)
		if (((struct gt_python_frame *)thread->python->pdata[i])->kinds &
		    GT_FRAME_MODEL_CALL)
			return thread->python->len - 1 - i;
	return 0;
}

int64_t gt_thread_find_frame(const struct gt_thread *thread, const char *file, const char *function)
{
	for (unsigned i = 0, count = gt_thread_own_frames(thread); i < count; i++)
		if (is_frame(thread->python->pdata[i], file, function))
			return i;
	return GT_ABSENT;
}

bool gt_thread_has_python_kind(const struct gt_thread *thread, unsigned kinds)
{
	for (unsigned i = gt_thread_own_frames(thread); i-- > 0;)
		if (((struct gt_python_frame *)thread->python->pdata[i])->kinds & kinds)
			return true;
	return false;
}

/* GT_OBJECT_NONE marks a wrapper, which keeps the kind of the function that it calls. */
static const struct blocking_function {
	const char *file, *functions[9];
	enum gt_object_kind kind;
} blocking_functions[] = {
	{ "*threading.py", { "wait", "wait_for" }, GT_OBJECT_CONDITION },
	{ "*threading.py", { "acquire" }, GT_OBJECT_SEMAPHORE },
	{ "*threading.py", { "_wait", "_enter" }, GT_OBJECT_BARRIER },
	{ "*threading.py", { "__enter__", "_acquire_restore" }, GT_OBJECT_LOCK },
	{ "*/queue.py", { "get" }, GT_OBJECT_EMPTY_QUEUE },
	{ "*/queue.py", { "put" }, GT_OBJECT_FULL_QUEUE },
	{ "*/queue.py", { "join" }, GT_OBJECT_QUEUE_TASKS },
	{ "*multiprocess*/queues.py", { "get" }, GT_OBJECT_EMPTY_QUEUE },
	{ "*multiprocess*/queues.py", { "put" }, GT_OBJECT_FULL_QUEUE },
	{ "*multiprocess*/queues.py", { "join" }, GT_OBJECT_QUEUE_TASKS },
	{ "*concurrent/futures/_base.py",
	  { "result", "exception", "wait", "as_completed" },
	  GT_OBJECT_FUTURE },
	{ "*multiprocess*/pool.py", { "get", "wait", "next" }, GT_OBJECT_POOL_RESULT },
	{ "*multiprocess*/synchronize.py", { "wait", "wait_for" }, GT_OBJECT_CONDITION },
	{ "*multiprocess*/synchronize.py", { "__enter__" }, GT_OBJECT_LOCK },
	{ "*multiprocess*/popen_*.py", { "poll", "wait" }, GT_OBJECT_PROCESS },
	{ "*subprocess.py", { "*wait", "*communicate" }, GT_OBJECT_PROCESS },
	{ "*asyncio/base_events.py",
	  { "_run_once", "run_forever", "run_until_complete" },
	  GT_OBJECT_EVENT_LOOP },
	{ "*asyncio/runners.py", { "run" }, GT_OBJECT_EVENT_LOOP },
	{ "*/grpc/_server.py", { "wait_for_termination" }, GT_OBJECT_REQUEST },
	{ "*/ipykernel/kernelapp.py", { "start" }, GT_OBJECT_REQUEST },
	{ "*/ipykernel/kernelbase.py", { "_input_request" }, GT_OBJECT_REQUEST },
	{ "*selectors.py", { "select" }, GT_OBJECT_NONE },
	{ "*multiprocess*/connection.py", { "*poll", "wait", "*recv*", "*send*" }, GT_OBJECT_NONE },
	{ "*/grpc/_common.py", { "*wait*" }, GT_OBJECT_NONE },
	{ "*/tornado/platform/asyncio.py", { "start" }, GT_OBJECT_NONE },
	{ "*/nest_asyncio*.py", { "*run*" }, GT_OBJECT_EVENT_LOOP },
	{ "*/zmq/sugar/poll.py", { "select", "poll" }, GT_OBJECT_NONE },
};

static const struct blocking_function *blocking_function_of(const struct gt_python_frame *frame)
{
	if (!gt_python_file_is_library(frame->file))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(blocking_functions); i++)
		if (GT_MATCHES(frame->file, blocking_functions[i].file) &&
		    gt_glob_matches(frame->function, blocking_functions[i].functions))
			return &blocking_functions[i];
	return NULL;
}

/* An Event and a Barrier both call their method wait(), as does the Condition within them. */
static enum gt_object_kind wrap(enum gt_object_kind inner, enum gt_object_kind outer,
				const struct gt_python_frame *frame)
{
	if (outer == GT_OBJECT_NONE || (outer == GT_OBJECT_CONDITION && inner == GT_OBJECT_BARRIER))
		return inner;
	bool is_event = outer == GT_OBJECT_CONDITION && inner == GT_OBJECT_CONDITION &&
			g_str_equal(frame->function, "wait");
	return is_event ? GT_OBJECT_EVENT : outer;
}

enum gt_object_kind gt_thread_find_object(const struct gt_thread *thread, unsigned *depth)
{
	enum gt_object_kind kind = GT_OBJECT_NONE;
	bool is_blocked = thread->wait != GT_WAIT_NONE && thread->wait != GT_WAIT_GIL &&
			  thread->wait != GT_WAIT_UNKNOWN && thread->wait != GT_WAIT_MUTEX;
	// Unless threading.py is innermost, a plain futex wait belongs to a native library.
	const struct gt_python_frame *top = gt_at(thread->python, 0);
	if (!top || (thread->wait == GT_WAIT_CONDITION && !GT_MATCHES(top->file, "*threading.py")))
		is_blocked = false;
	unsigned count = 0;
	for (const struct blocking_function *function;
	     is_blocked && count < thread->python->len &&
	     (function = blocking_function_of(thread->python->pdata[count]));
	     count++)
		kind = wrap(kind, function->kind, thread->python->pdata[count]);
	if (depth)
		*depth = count;
	return kind == GT_OBJECT_NONE && thread->wait == GT_WAIT_PYTHON_LOCK ? GT_OBJECT_LOCK
									     : kind;
}

bool gt_thread_runs_user_code(const struct gt_thread *thread)
{
	for (unsigned i = 0, count = gt_thread_own_frames(thread); i < count; i++) {
		const struct gt_python_frame *frame = thread->python->pdata[i];
		// multiprocessing starts its own helpers with `python -c`.
		bool only_calls_a_library =
			i > 0 && g_str_equal(frame->file, "<string>") &&
			GT_MATCHES(
				((struct gt_python_frame *)thread->python->pdata[i - 1])->function,
				"main");
		if (!gt_python_file_is_library(frame->file) && !only_calls_a_library)
			return true;
	}
	return false;
}

int64_t gt_thread_user_frame(const struct gt_thread *thread)
{
	unsigned count = gt_thread_own_frames(thread);
	// Libraries also generate code, which has no file, so frames with a real file are
	// preferred.
	for (int with_generated = 0; with_generated <= 1; with_generated++)
		for (unsigned i = 0; i < count; i++) {
			const struct gt_python_frame *frame = thread->python->pdata[i];
			if (!gt_python_file_is_library(frame->file) &&
			    (with_generated || !GT_MATCHES(frame->file, "<string>")))
				return i;
		}
	// The application may itself be an installed package, so take any that is no framework.
	for (unsigned i = 0; i < count; i++) {
		const struct gt_python_frame *frame = thread->python->pdata[i];
		if (GT_MATCHES(frame->file, "*-packages/*") && !(frame->kinds & GT_FRAME_INTERNAL))
			return i;
	}
	// A framework's own line still tells more than that of the standard library's wait.
	for (unsigned i = 0; i < count; i++)
		if (((struct gt_python_frame *)thread->python->pdata[i])->kinds & GT_FRAME_INTERNAL)
			return i;
	return thread->python->len ? 0 : GT_ABSENT;
}

const struct gt_python_frame *gt_thread_user_callee(const struct gt_thread *thread)
{
	for (int64_t i = gt_thread_user_frame(thread) - 1; i >= 0; i--) {
		const struct gt_python_frame *frame = thread->python->pdata[i];
		if (!(frame->kinds & GT_FRAME_WRAPPER))
			return frame;
	}
	return NULL;
}

char *gt_python_frame_location(const struct gt_python_frame *frame)
{
	return frame->cell > 0
		       ? g_strdup_printf("cell [%" PRId64 "]:%" PRId64, frame->cell, frame->line)
		       : g_strdup_printf("%s:%" PRId64, gt_text_basename(frame->file), frame->line);
}

char *gt_python_frame_place(const struct gt_python_frame *frame)
{
	g_autofree char *location = gt_python_frame_location(frame);
	return g_strconcat(frame->function, ", ", location, NULL);
}
