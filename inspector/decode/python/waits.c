#include "inspector/decode/python/waits.h"

#include <sys/syscall.h>

#include "common/base/text.h"
#include "inspector/decode/python/code.h"
#include "inspector/decode/waits.h"
#include "inspector/model/python_waits.h"

static int64_t find_thread(const GPtrArray *threads, uint64_t state_or_object)
{
	gt_each(struct gt_python_thread, thread, threads)
		if (state_or_object &&
		    (thread->state == state_or_object || thread->object == state_or_object))
			return thread->record->tid;
	return GT_ABSENT;
}

/* The interpreter does not exit before every thread that is no daemon has ended. */
static int64_t first_lingering_thread(const GPtrArray *threads)
{
	gt_each(struct gt_python_thread, thread, threads)
		if (thread->object && !thread->record->daemon)
			return thread->record->tid;
	return GT_ABSENT;
}

static void decode_gil_wait(const GPtrArray *threads, const struct gt_gil *gil,
			    const struct gt_sample *sample, struct gt_thread *record)
{
	uint64_t futex = sample->syscall.argument[0];
	bool is_futex = sample->syscall.number == SYS_futex ||
			sample->syscall.number == SYS_restart_syscall;
	if (is_futex && record->wait != GT_WAIT_NONE && futex >= gil->start && futex < gil->end) {
		record->wait = GT_WAIT_GIL;
		record->owner = find_thread(threads, gil->holder);
		record->timeout_ns = GT_ABSENT; // After the timeout it only asks again.
	}
}

static void decode_futex_wait(const GPtrArray *threads, const struct gt_python_thread *thread)
{
	struct gt_thread *record = thread->record;
	const struct gt_python_frame *top = record->python->pdata[0];
	bool is_threading = GT_MATCHES(top->file, "*/threading.py", "threading.py");
	if (is_threading && GT_MATCHES(top->function, "join", "_wait_for_tstate_lock")) {
		record->wait = GT_WAIT_JOIN;
		record->owner = find_thread(threads, gt_python_self(thread, 0));
	} else if (is_threading && g_str_equal(top->function, "_shutdown")) {
		record->wait = GT_WAIT_JOIN;
		record->owner = first_lingering_thread(threads);
	} else if (!is_threading && GT_SAMPLE_FIND(thread->sample, "PyThread_acquire_lock_timed*",
						   "_PyParkingLot_Park",
						   "lock_PyThread_acquire_lock") != GT_ABSENT) {
		record->wait = GT_WAIT_PYTHON_LOCK;
	}
}

/* On 32-bit ARM the stack often ends before the interpreter's loop, so its file marks the end too.
 */
static bool is_in_native_library(const struct gt_target *target, const struct gt_sample *sample)
{
	int evaluation = GT_SAMPLE_FIND(sample, "_PyEval_EvalFrameDefault*");
	const struct gt_image *interpreter =
		evaluation == GT_ABSENT
			? NULL
			: gt_target_image(target, gt_sample_frame(sample, evaluation)->pc);
	for (int i = 0; i < (evaluation == GT_ABSENT ? (int)sample->frames->len : evaluation);
	     i++) {
		const struct gt_image *image =
			gt_target_image(target, gt_sample_frame(sample, i)->pc);
		const char *name = image ? gt_text_basename(image->path) : NULL;
		if (!interpreter && (image == target->program || GT_MATCHES(name, "libpython*")))
			break;
		if (image && image != interpreter &&
		    !GT_MATCHES(name, "libc[.-]*", "libpthread*", "libffi*", "_ctypes.*", "time.*",
				"select.*"))
			return true;
	}
	return false;
}

/* Whether the sleep is part of a polling loop. A sleep in a library is always taken to be. */
static bool sleeps_to_poll(const struct gt_look *look, const struct gt_python_heap *heap,
			   const struct gt_python_thread *thread)
{
	for (unsigned i = gt_thread_own_frames(thread->record); i-- > 0;) {
		const struct gt_python_frame *frame = thread->record->python->pdata[i];
		const struct gt_raw_frame *raw = gt_raw_frame_at(thread->frames, i);
		if (gt_python_file_is_library(frame->file)
			    ? i == 0
			    : gt_python_is_in_polling_loop(heap, raw->code, raw->offset))
			return true;
	}
	return is_in_native_library(look->target, thread->sample);
}

/* The filelock package never blocks on the lock, but tries it again and again. */
static void decode_polled_file_lock(const struct gt_look *look, const struct gt_python_heap *heap,
				    const struct gt_python_thread *thread)
{
	for (unsigned i = 0; i < thread->frames->len; i++) {
		if (!GT_MATCHES(((struct gt_python_frame *)thread->record->python->pdata[i])->file,
				"*/filelock/*"))
			return;
		uint64_t context = gt_python_attribute(heap, gt_python_self(thread, i), "_context");
		uint64_t name = gt_raw_frame_variable(heap, gt_raw_frame_at(thread->frames, i),
						      "lock_filename");
		g_autofree char *path = gt_python_text(
			heap, name ? name : gt_python_attribute(heap, context, "lock_file"));
		if (path) {
			gt_waits_decode_file_lock(look, path, 0, thread->record);
			return;
		}
	}
}

/* With a timeout, subprocess polls for its child instead of waiting for it. */
static void decode_polled_child(const struct gt_look *look, const struct gt_python_heap *heap,
				const struct gt_python_thread *thread)
{
	int64_t pid = gt_python_small_int(
		heap, gt_python_attribute(heap, gt_python_self(thread, 0), "pid"));
	if (pid > 0)
		gt_waits_decode_children(look, (int)pid, thread->record);
}

/* These counts move whenever an element or a result passes, also if the waiter's frames do not. */
static void add_counts_to_digest(const struct gt_python_heap *heap,
				 const struct gt_python_thread *thread)
{
	static const char *const counts[] = { "unfinished_tasks", "_number_left", "_index" };
	for (unsigned i = 0; i < thread->wait_depth; i++) {
		struct gt_python_frame *frame = thread->record->python->pdata[i];
		for (size_t each = 0; each < G_N_ELEMENTS(counts); each++)
			frame->digest = gt_digest(
				frame->digest,
				(uint64_t)gt_python_small_int(
					heap, gt_python_attribute(heap, gt_python_self(thread, i),
								  counts[each])));
	}
}

static void decode_wait(const struct gt_look *look, const struct gt_python_heap *heap,
			const GPtrArray *threads, struct gt_python_thread *thread)
{
	struct gt_thread *record = thread->record;
	if (record->wait == GT_WAIT_CONDITION)
		decode_futex_wait(threads, thread);
	record->object = gt_thread_find_object(record, &thread->wait_depth);
	add_counts_to_digest(heap, thread);
	if (record->wait != GT_WAIT_SLEEP || record->timeout_ns == GT_ABSENT)
		return;
	record->polls = sleeps_to_poll(look, heap, thread);
	if (record->object == GT_OBJECT_PROCESS)
		decode_polled_child(look, heap, thread);
	else
		decode_polled_file_lock(look, heap, thread);
}

void gt_python_decode_waits(const struct gt_look *look, const struct gt_interpreter *interpreter,
			    const GPtrArray *threads)
{
	struct gt_gil gil = { 0 };
	gt_interpreter_gil(interpreter, &gil);
	gt_each(struct gt_sample, sample, look->samples)
		decode_gil_wait(threads, &gil, sample, gt_look_thread(look, sample));
	gt_each(struct gt_python_thread, thread, threads) {
		thread->record->holds_gil = thread->state == gil.holder;
		if (thread->frames->len)
			decode_wait(look, &interpreter->heap, threads, thread);
	}
}
